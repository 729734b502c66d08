import { countInRanges, mergeRanges, type Range } from '@paceline/core';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Version } from '../jobs/version.js';
import { required } from '../records/assert.js';
import type { JobTasks } from '../tasks/job-tasks.js';

export function firstNumbers(count: number): readonly Range[] {
  return count === 0 ? [] : [[0, count - 1]];
}

/** The instance numbers that the job has under a new version. No instance that stays is renumbered. */
export function instanceNumbersFor(ofJob: JobTasks, { spec, policy }: Version): readonly Range[] {
  const numbers = ofJob.job.record.instanceNumbers;
  const change = spec.instances - countInRanges(numbers);
  if (change >= 0) return withLowestFree(numbers, change);
  const fields = policy.constraints.flatMap((constraint) => (constraint.kind === 'even' ? [constraint.field] : []));
  const [field] = fields;
  return spec.kind === 'service' && field !== undefined
    ? keptEven(ofJob, field, spec.instances)
    : lowest(numbers, spec.instances);
}

/** The lowest number that only one of the two has. */
export function firstDifference(a: readonly Range[], b: readonly Range[]): number {
  let at = 0;
  while (at < a.length && a[at]?.[0] === b[at]?.[0] && a[at]?.[1] === b[at]?.[1]) at++;
  const [[beginA, endA], [beginB, endB]] = [a[at] ?? [Infinity, 0], b[at] ?? [Infinity, 0]];
  return beginA === beginB ? Math.min(endA, endB) + 1 : Math.min(beginA, beginB);
}

function withLowestFree(numbers: readonly Range[], count: number): readonly Range[] {
  const free: Range[] = [];
  let next = 0;
  for (const [begin, end] of numbers) {
    if (begin > next) free.push([next, begin - 1]);
    next = end + 1;
  }
  free.push([next, Infinity]);
  return mergeRanges([...numbers, ...lowest(free, count)]);
}

function lowest(numbers: readonly Range[], count: number): readonly Range[] {
  const kept: Range[] = [];
  let left = count;
  for (const [begin, end] of numbers) {
    if (left === 0) break;
    const taken = Math.min(left, end - begin + 1);
    kept.push([begin, begin + taken - 1]);
    left -= taken;
  }
  return kept;
}

/** Keeps the first instance of each value, then the second of each, and so on; those without a task come last. */
function keptEven({ job, instances }: JobTasks, field: string, count: number): readonly Range[] {
  const byValue = new Map<string | undefined, number[]>();
  const unplaced: number[] = [];
  for (const [begin, end] of job.record.instanceNumbers) {
    for (let number = begin; number <= end; number++) {
      const task = instances.get(number)?.tasks.findLast((candidate) => candidate.isKept);
      const value = task?.agent.fieldValue(field);
      if (task && !byValue.has(value)) byValue.set(value, []);
      (task ? byValue.get(value) : unplaced)?.push(number);
    }
  }
  const kept: number[] = [];
  for (let [rank, lists] = [0, [...byValue.values()]]; lists.length > 0; rank++) {
    for (const list of lists) kept.push(required(list[rank], 'an instance'));
    if (lists.some(({ length }) => length === rank + 1)) lists = lists.filter(({ length }) => length > rank + 1);
  }
  const numbers = new InstanceSet();
  for (const number of Uint32Array.from(kept.concat(unplaced).slice(0, count)).sort()) numbers.add(number);
  return numbers.toRanges();
}
