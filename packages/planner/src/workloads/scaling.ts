import { countInRanges, mergeRanges, type Range } from '@paceline/core';
import type { Version } from '../jobs/version.js';
import { addCount } from '../tasks/counted.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Task } from '../tasks/task.js';
import { byWorth } from './common.js';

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
  const byReadiness = policy.scaleDown === 'least-ready';
  if (spec.kind === 'batch' || (field === undefined && !byReadiness)) return lowest(numbers, spec.instances);
  const kept = inOrderOfKeeping(ofJob, byReadiness, field).slice(0, spec.instances);
  return mergeRanges(kept.map((number) => [number, number]));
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

/** The job's instance numbers, with the one to drop first at the end. Those without a task come last. */
function inOrderOfKeeping({ job, instances }: JobTasks, byReadiness: boolean, field: string | undefined): number[] {
  const placed: Task[] = [];
  const unplaced: number[] = [];
  for (const [begin, end] of job.record.instanceNumbers) {
    for (let number = begin; number <= end; number++) {
      const kept = instances.get(number)?.tasks.filter(({ isKept }) => isKept) ?? [];
      const task = byReadiness ? kept.sort(byWorth)[0] : kept.at(-1);
      if (task) placed.push(task);
      else unplaced.push(number);
    }
  }
  if (byReadiness) placed.sort(byWorth);
  const tiers = byReadiness
    ? [placed.filter(({ isReady }) => isReady), placed.filter(({ isReady }) => !isReady)]
    : [placed];
  const ordered = tiers.flatMap((tasks) => (field === undefined ? tasks : evenly(tasks, field)));
  return ordered.map(({ instance }) => instance).concat(unplaced);
}

/** The first task of each value of the field, then the second of each, and so on. */
function evenly(tasks: readonly Task[], field: string): Task[] {
  const counts = new Map<string | undefined, number>();
  const ranked = tasks.map((task) => ({ task, rank: addCount(counts, task.agent.fieldValue(field), 1) }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ task }) => task);
}
