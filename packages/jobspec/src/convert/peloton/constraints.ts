// Peloton constrains how often a label occurs on a host: among its attributes, or among the tasks on it.
import { RE2JS } from 're2js';
import type { JobConstraint } from '../../constraints.js';
import { valueAt } from '../../plain-data.js';
import type { Fields } from '../fields.js';

type Labels = Readonly<Record<string, string>>;

export function convertConstraint(constraint: Fields, taskLabels: Labels): JobConstraint[] {
  constraint.skip('type');
  const partsOf = (key: string): JobConstraint[][] =>
    constraint
      .map(key)
      .maps('constraints')
      .map((part) => convertConstraint(part, taskLabels));
  return [
    ...(constraint.uses('labelConstraint') ? convertLabelRule(constraint.map('labelConstraint'), taskLabels) : []),
    ...partsOf('andConstraint').flat(),
    ...eitherOf(constraint, partsOf('orConstraint')),
  ];
}

function convertLabelRule(rule: Fields, taskLabels: Labels): JobConstraint[] {
  const kind = rule.choice('kind', { TASK: 1, POD: 1, HOST: 2 });
  const condition = rule.choice('condition', { LESS_THAN: 1, EQUAL: 2, GREATER_THAN: 3 });
  const requirement = rule.number('requirement') ?? 0;
  const [key = '', value = ''] = [rule.map('label').text('key'), rule.map('label').text('value')];
  if (kind === undefined || condition === undefined) {
    rule.invalid([], 'needs a kind and a condition');
    return [];
  }
  const sign = { LESS_THAN: -1, EQUAL: 0, GREATER_THAN: 1 }[condition];
  const holdsAt = (count: number): boolean => Math.sign(count - requirement) === sign;
  if (kind === 'HOST') {
    if (holdsAt(1)) return holdsAt(0) ? [] : [[key, 'IS', value]];
    if (holdsAt(0)) return [[key, 'UNLIKE', RE2JS.quote(value)]];
    rule.unsupported([], 'an attribute cannot be required more than once');
    return [];
  }
  if (valueAt(taskLabels, [key]) !== value || !holdsAt(0)) {
    rule.unsupported([], "affinity to tasks, and to other jobs' labels, is not supported");
    return [];
  }
  rule.note([], 'counts only the tasks of this job, and not others with the same label');
  const maxPerHost = condition === 'EQUAL' ? 1 : requirement;
  return [maxPerHost === 1 ? ['hostname', 'UNIQUE'] : ['hostname', 'MAX_PER', maxPerHost]];
}

/** A choice among the values of one attribute is a pattern. No other choice can be said. */
function eitherOf(constraint: Fields, choices: readonly JobConstraint[][]): JobConstraint[] {
  if (choices.length <= 1) return choices.flat();
  const field = choices[0]?.[0]?.[0];
  const values = choices.map(([first, ...rest]) =>
    first && rest.length === 0 && first[0] === field && first[1] === 'IS' ? RE2JS.quote(String(first[2])) : undefined,
  );
  if (field !== undefined && !values.includes(undefined)) return [[field, 'LIKE', values.join('|')]];
  constraint.unsupported('orConstraint', 'OR is supported only among the values of one host attribute');
  return [];
}
