import { RE2JS } from 're2js';
import type { JobConstraint } from './job-spec.js';
import { patternFault } from './pattern.js';
import type { Constraint } from './policy-types.js';

export const OPERATORS = ['UNIQUE', 'MAX_PER', 'IS', 'CLUSTER', 'LIKE', 'UNLIKE', 'GROUP_BY'] as const;
const FIELDS_WITH_AT = ['@hostname', '@region', '@zone'];

/** What is wrong with the constraint, if anything. */
export function constraintFault([field, operator, value]: JobConstraint): string | undefined {
  // As an attribute that no agent has, a misspelt field would let UNLIKE admit them all.
  const clean = field.trim().toLowerCase();
  if (clean !== field && (clean === 'hostname' || FIELDS_WITH_AT.includes(clean))) {
    return `has a misspelt field: write "${clean}"`;
  }
  if (field.startsWith('@') && !FIELDS_WITH_AT.includes(field)) {
    return `has an unknown field: those that start with @ are ${FIELDS_WITH_AT.join(', ')}`;
  }
  if (operator === 'UNIQUE') return value === undefined ? undefined : 'takes no value after UNIQUE: use MAX_PER';
  if (value === undefined) {
    return operator === 'CLUSTER' || operator === 'GROUP_BY' ? undefined : `needs a value after ${operator}`;
  }
  if (operator === 'MAX_PER' || operator === 'GROUP_BY') {
    return /^[1-9]\d{0,8}$/.test(String(value)) ? undefined : `needs a whole number above 0 after ${operator}`;
  }
  if (operator === 'LIKE' || operator === 'UNLIKE') return patternFault(String(value));
  return value === '' ? `needs a value after ${operator} that is not empty` : undefined;
}

export function compileConstraint(constraint: JobConstraint): Constraint {
  const [field, operator, value] = constraint;
  const named = { field: field === '@hostname' ? 'hostname' : field, text: constraint.join(' ') };
  switch (operator) {
    case 'UNIQUE':
    case 'MAX_PER':
      return { ...named, kind: 'limit', maxPerValue: Number(value ?? 1) };
    case 'GROUP_BY':
      return { ...named, kind: 'even', minValues: Number(value ?? 1) };
    case 'IS':
    case 'CLUSTER': {
      if (value === undefined) return { ...named, kind: 'together' };
      const spellings = [String(value), asAttributeText(String(value))];
      return { ...named, kind: 'match', admits: (actual) => actual !== undefined && spellings.includes(actual) };
    }
    case 'LIKE':
    case 'UNLIKE': {
      const pattern = RE2JS.compile(String(value));
      const matches = (actual: string | undefined): boolean => actual !== undefined && pattern.matches(actual);
      return { ...named, kind: 'match', admits: (actual) => matches(actual) === (operator === 'LIKE') };
    }
  }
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
