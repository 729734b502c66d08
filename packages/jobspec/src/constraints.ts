import { RE2JS } from 're2js';
import { z } from 'zod';
import { patternFault } from './pattern.js';
import { text, word } from './schema/values.js';

/** What a constraint asks of placement. The planner has one check for each `kind`. */
type Rule =
  | { readonly kind: 'match'; readonly admits: (value: string | undefined) => boolean }
  | { readonly kind: 'limit'; readonly maxPerValue: number }
  | { readonly kind: 'together' }
  | { readonly kind: 'even'; readonly minValues: number };

/** `field` is `hostname` (also for `@hostname`), `@region`, `@zone` or an attribute; `text` reads as the user wrote it. */
export type Constraint = { readonly field: string; readonly text: string } & Rule;
export type ConstraintOperator = keyof typeof OPERATORS;
export type JobConstraint = readonly [field: string, operator: ConstraintOperator, value?: string | number];

/** The sorts of value that can follow an operator, each with what can be wrong with one. */
const VALUE_FAULTS = {
  none: (_, operator) => `takes no value after ${operator}${operator === 'UNIQUE' ? ': use MAX_PER' : ''}`,
  count: (value, operator) =>
    /^[1-9]\d{0,8}$/.test(value) ? undefined : `needs a whole number above 0 after ${operator}`,
  text: (value, operator) => (value === '' ? `needs a value after ${operator} that is not empty` : undefined),
  pattern: (value) => patternFault(value),
} satisfies Record<string, (value: string, operator: string) => string | undefined>;

interface Operator {
  readonly takes: keyof typeof VALUE_FAULTS;
  readonly isOptional?: true;
  readonly about: string;
  /** The value is empty if the constraint has none. */
  readonly rule: (value: string) => Rule;
}

export const OPERATORS = {
  UNIQUE: { takes: 'none', about: 'No two instances share a value.', rule: () => limit(1) },
  MAX_PER: { takes: 'count', about: 'At most that many instances share a value.', rule: (n) => limit(Number(n)) },
  IS: { takes: 'text', about: 'The value is that text.', rule: equalTo },
  CLUSTER: {
    takes: 'text',
    isOptional: true,
    about: 'The value is that text. Without one, all instances share the value that the first one got.',
    rule: (wanted): Rule => (wanted ? equalTo(wanted) : { kind: 'together' }),
  },
  LIKE: { takes: 'pattern', about: 'The pattern matches the whole value.', rule: (re) => matching(re, true) },
  UNLIKE: { takes: 'pattern', about: 'The pattern does not match the whole value.', rule: (re) => matching(re, false) },
  GROUP_BY: {
    takes: 'count',
    isOptional: true,
    about: 'The instances are spread evenly over the values, of which there are at least that many.',
    rule: (n): Rule => ({ kind: 'even', minValues: Number(n || 1) }),
  },
} satisfies Record<string, Operator>;

export const OPERATOR_NAMES = Object.keys(OPERATORS) as ConstraintOperator[];
const FIELDS_WITH_AT = ['@hostname', '@region', '@zone'];

export const constraintSchema: z.ZodType<JobConstraint> = z
  .tuple(
    [word, z.enum(OPERATOR_NAMES), z.union([text, z.number()], 'must be text or a number').optional()],
    'must be a list such as [hostname, UNIQUE] or [rack, MAX_PER, 2]',
  )
  .transform((given, context): JobConstraint => {
    const fault = constraintFault(given);
    if (fault !== undefined) context.addIssue(fault);
    const [field, name, value] = given;
    if (value === undefined) return [field, name];
    return [field, name, OPERATORS[name].takes === 'count' ? Number(value) : String(value)];
  });

/** What is wrong with the constraint, if anything. */
export function constraintFault([field, name, value]: JobConstraint): string | undefined {
  // As an attribute that no agent has, a misspelt field would let UNLIKE admit them all.
  const clean = field.trim().toLowerCase();
  if (clean !== field && (clean === 'hostname' || FIELDS_WITH_AT.includes(clean))) {
    return `has a misspelt field: write "${clean}"`;
  }
  if (field.startsWith('@') && !FIELDS_WITH_AT.includes(field)) {
    return `has an unknown field: those that start with @ are ${FIELDS_WITH_AT.join(', ')}`;
  }
  const { takes, isOptional }: Operator = OPERATORS[name];
  if (value !== undefined) return VALUE_FAULTS[takes](String(value), name);
  return isOptional || takes === 'none' ? undefined : `needs a value after ${name}`;
}

export function compileConstraint(constraint: JobConstraint): Constraint {
  const [field, name, value = ''] = constraint;
  const rule = OPERATORS[name].rule(String(value));
  return { field: field === '@hostname' ? 'hostname' : field, text: constraint.join(' '), ...rule };
}

function limit(maxPerValue: number): Rule {
  return { kind: 'limit', maxPerValue };
}

function matching(source: string, isWanted: boolean): Rule {
  const pattern = RE2JS.compile(source);
  return { kind: 'match', admits: (actual) => (actual !== undefined && pattern.matches(actual)) === isWanted };
}

function equalTo(wanted: string): Rule {
  const spellings = [wanted, asAttributeText(wanted)];
  return { kind: 'match', admits: (actual) => actual !== undefined && spellings.includes(actual) };
}

/** An agent started with `gen:3.0` or `disks:{b,a}` has the attribute `3` or `{a,b}`. */
function asAttributeText(value: string): string {
  if (/^-?\d+(\.\d+)?$/.test(value)) return String(Math.round(Number(value) * 1000) / 1000);
  if (value.startsWith('[') && value.endsWith(']')) return value.replaceAll(' ', '');
  if (!value.startsWith('{') || !value.endsWith('}')) return value;
  const items = value.slice(1, -1).split(',');
  return `{${items
    .map((item) => item.trim())
    .sort()
    .join(',')}}`;
}
