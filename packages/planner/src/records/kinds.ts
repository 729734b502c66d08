// What a row of `RECORD_KINDS` says about a kind of record.

/** `type` is left out, since a removal holds the key's fields beside its own `type`. */
type FieldOf<Stored, Value> = {
  [Field in keyof Stored]-?: Stored[Field] extends Value ? Exclude<Field, 'type'> : never;
}[keyof Stored];

type Declaration<Stored> = {
  /** Its field in `StoredState`. */
  readonly loadedAs: string;
  /** The fields that tell two records apart. With none, the kind has only one record. */
  readonly key: readonly FieldOf<Stored, string | number>[];
} & (
  | { readonly diesWithJob: false }
  | { readonly diesWithJob: true; readonly key: readonly [jobId: 'jobId' | 'id', ...others: unknown[]] }
);

/** It takes two calls, since TypeScript cannot be given one type argument and infer another. */
export function kindOf<Stored>(): <const Row extends Declaration<Stored>>(row: Row) => Row & { record?: Stored } {
  return (row) => row;
}
