// A setting is one row. Its key gives the flag, the variable and the key of the file, and the code reads it as a field.
import type { Kind } from './kinds.js';

/** The headings of `--help` and of the manual. */
export type Group =
  | 'Reaching Mesos'
  | 'The framework'
  | 'The store'
  | 'The API'
  | 'History'
  | 'Scheduling'
  | 'Preemption'
  | 'The fleet'
  | 'Output';

export interface Setting {
  readonly kind: Kind<unknown>;
  /** Full sentences, with code in backticks. */
  readonly help: string;
  /** As a user would write it. */
  readonly default?: string;
  /** A change takes effect on SIGHUP. Other settings need a restart. */
  readonly reloads?: true;
  /** What the code calls it, if that is not its key followed by its kind's unit, as in `offerHoldMs`. */
  readonly field?: string;
}

type Rows = Readonly<Record<string, Setting>>;

type FieldOf<Name extends string, Row> = Row extends { field: infer Field extends string }
  ? Field
  : `${Name}${Row extends { kind: { unit: infer Unit extends string } } ? Unit : ''}`;

/** A setting without a default may be undefined. */
export type ValuesOf<Table extends Rows> = {
  readonly [Name in keyof Table & string as FieldOf<Name, Table[Name]>]:
    ReturnType<Table[Name]['kind']['parse']> | (Table[Name] extends { default: string } ? never : undefined);
};

type Grouped<Table> = { readonly [Name in keyof Table]: Table[Name] & { readonly group: Group } };

export function inGroup<const Table extends Rows>(group: Group, rows: Table): Grouped<Table> {
  return Object.fromEntries(Object.entries(rows).map(([name, row]) => [name, { ...row, group }])) as Grouped<Table>;
}

export function fieldOf(name: string, { field, kind }: Setting): string {
  return field ?? name + (kind.unit ?? '');
}

export function defaultsOf<Table extends Rows>(rows: Table): ValuesOf<Table> {
  const valueOf = (row: Setting): unknown => (row.default === undefined ? undefined : row.kind.parse(row.default));
  const values = Object.entries(rows).map(([name, row]) => [fieldOf(name, row), valueOf(row)]);
  return Object.fromEntries(values) as ValuesOf<Table>;
}
