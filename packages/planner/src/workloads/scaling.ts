import { countInRanges, mergeRanges, type Range } from '@paceline/core';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Version } from '../jobs/version.js';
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
  const seen = new Map<string | undefined, number>();
  const unplaced = new InstanceSet(job.record.instanceNumbers);
  const placed: { number: number; turn: number }[] = [];
  for (const { number, tasks } of [...instances.values()].sort((a, b) => a.number - b.number)) {
    const task = tasks.findLast((candidate) => candidate.isKept);
    if (!task || !unplaced.delete(number)) continue;
    const value = task.agent.fieldValue(field);
    const turn = seen.get(value) ?? 0;
    seen.set(value, turn + 1);
    placed.push({ number, turn });
  }
  const kept = placed.sort((a, b) => a.turn - b.turn).slice(0, count);
  const rest = lowest(unplaced.toRanges(), count - kept.length);
  return mergeRanges([...kept.map(({ number }): Range => [number, number]), ...rest]);
}
