// How a key of a job file is declared, and the types that follow from declarations.
import { z } from 'zod';

export const JOB_KINDS = ['service', 'batch', 'daemon'] as const;

/** What a declaration can say besides the key's schema and meaning. */
export interface Traits<Given = unknown, Used = unknown> {
  readonly required?: true;
  /** Filled in for the policy or the task, and never stored. A policy key can work it out from the job. */
  readonly default?: Given | ((job: never) => Given);
  /** A default that is written into the spec. Give no new key one: every stored job would differ from its file. */
  readonly stored?: Given;
  /** The default in words, where it depends on the job or is applied elsewhere, as by Mesos. */
  readonly absent?: string;
  /** The key with nothing after it counts as absent, as a list or a map always does. */
  readonly blankIsAbsent?: true;
  /** The kinds of job that may have it, and perhaps why the others may not. */
  readonly kinds?: readonly (typeof JOB_KINDS)[number][];
  readonly whyOnly?: string;
  /** Whether changing it replaces running tasks. A task key does, unless this is false, which keeps it out of the task. */
  readonly restarts?: boolean;
  /** Hides the secret parts of a text that is otherwise shown. */
  readonly mask?: (text: string) => string;
  /** The keys beside it that an override with this key does not take from the job: always, or on a condition. */
  readonly displaces?: readonly string[];
  displacesIf?(own: Given, ofJob: Given | undefined): boolean;
  /** Its form in the policy or the task. Of the keys beside it, this sees those in `needs`. */
  as?(value: Used, beside: never): unknown;
  readonly needs?: readonly string[];
}

export type Key<Schema = z.ZodType, Said = Traits> = Said & { schema: Schema; about: string; isSecret: boolean };
export type Keys = Readonly<Record<string, Key>>;

interface Declare {
  <Schema extends z.ZodType>(schema: Schema, about: string): Key<Schema, object>;
  <Schema extends z.ZodType, const Said extends Traits<ValueOf<Schema>, UsedAs<Schema>>>(
    schema: Schema,
    about: string,
    traits: Said & Record<Exclude<keyof Said, keyof Traits>, never>,
  ): Key<Schema, Said>;
}

function declare(isSecret: boolean): Declare {
  return (schema: z.ZodType, about: string, traits?: object) => ({ ...traits, schema, about, isSecret });
}

/** A key whose value every reader of the job may see. The keys inside it speak for themselves. */
export const shown = declare(false);
/** A key whose values only admins may see. The names in a map stay visible. */
export const secret = declare(true);

export interface Section<Inner extends Keys> extends z.ZodType<Written<Inner>> {
  readonly keys: Inner;
}

/** By the schemas that `section` puts into an object. */
export const declarations = new WeakMap<object, Key>();

/** A map of declared keys, in the order in which they are stored and printed. Only `others` admits further names. */
export function section<Inner extends Keys>(keys: Inner, others: z.ZodType = z.never()): Section<Inner> {
  const fields = Object.entries(keys).map(([name, key]) => {
    const { schema, required, stored, about } = key;
    const field = required ? schema : stored === undefined ? schema.optional() : schema.default(stored);
    const described = field.describe([about, defaultOf(key) && `Default: ${defaultOf(key)}.`].join(' ').trim());
    declarations.set(described, key);
    return [name, described] as const;
  });
  return Object.assign(z.object(Object.fromEntries(fields)).catchall(others), { keys }) as never;
}

/** For the manual and for editors. */
export function defaultOf({ absent, stored, default: value = stored }: Key): string {
  const isPlain = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
  return absent ?? (isPlain ? `\`${String(value)}\`` : '');
}

/** The keys as a spec has them. */
export type Written<Of extends Keys> = {
  readonly [Name in keyof Of as Of[Name] extends InEverySpec ? Name : never]: ValueOf<Of[Name]['schema']>;
} & { readonly [Name in keyof Of as Of[Name] extends InEverySpec ? never : Name]?: ValueOf<Of[Name]['schema']> };

/** The keys as a policy or a task has them: with their defaults, and a duration `x` as `xMs`. */
export type Resolved<Of extends Keys> = {
  readonly [Name in keyof Of as Of[Name] extends Filled ? NameOf<Name, Of[Name]> : never]: Result<Of[Name]>;
} & { readonly [Name in keyof Of as Of[Name] extends Filled ? never : NameOf<Name, Of[Name]>]?: Result<Of[Name]> };

export type ValueOf<Schema> = Frozen<z.output<Schema>>;

type Frozen<Value> = Value extends object ? { readonly [Name in keyof Value]: Frozen<Value[Name]> } : Value;
type InEverySpec = { required: true } | { stored: unknown };
type Filled = InEverySpec | { default: unknown };
type NameOf<Name, Of> = Of extends { schema: { toMs: unknown } } ? `${Name & string}Ms` : Name;
type Result<Of extends Key> = Of extends
  { as(...all: never): infer Used } | { schema: { toMs(text: never): infer Used } }
  ? Used
  : UsedAs<Of['schema']>;
type UsedAs<Schema> = Schema extends { keys: infer Inner extends Keys }
  ? Resolved<Inner>
  : Schema extends { element: infer Item }
    ? readonly UsedAs<Item>[]
    : Schema extends { options: readonly (infer Option extends z.ZodType)[] }
      ? UsedAs<Option>
      : ValueOf<Schema>;
