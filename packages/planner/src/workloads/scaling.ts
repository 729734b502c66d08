import { countInRanges, mergeRanges, type Range } from '@paceline/core';
import type { Job } from '../jobs/job.js';
import { lowest, rangesOf, subtractRanges } from '../jobs/ranges.js';
import type { Version } from '../jobs/version.js';
import { Refusal } from '../records/refusal.js';
import { addCount } from '../tasks/counted.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Task } from '../tasks/task.js';
import { byWorth } from './common.js';

export function firstNumbers(count: number): readonly Range[] {
  return count === 0 ? [] : [[0, count - 1]];
}

export function checkScalable({ name, roster }: Job): void {
  if (!roster) return;
  const remedy = 'Change its constraints to choose the agents, or stop it.';
  throw new Refusal(
    'wrong-kind',
    `Job ${name} is a daemon, which has one task on each agent and cannot be scaled. ${remedy}`,
  );
}

/** The instance numbers that the job has under a new version. No instance that stays is renumbered. */
export function instanceNumbersFor(ofJob: JobTasks, { spec, policy }: Version): readonly Range[] {
  const numbers = ofJob.job.record.instanceNumbers;
  if (ofJob.job.roster) return numbers;
  const change = spec.instances - countInRanges(numbers);
  if (change >= 0) return withLowestFree(numbers, change);
  const fields = policy.constraints.flatMap((constraint) => (constraint.kind === 'even' ? [constraint.field] : []));
  const [field] = fields;
  const byReadiness = policy.scaleDown === 'least-ready';
  if (spec.kind === 'batch' || (field === undefined && !byReadiness)) return lowest(numbers, spec.instances);
  return rangesOf(inOrderOfKeeping(ofJob, byReadiness, field).slice(0, spec.instances));
}

function withLowestFree(numbers: readonly Range[], count: number): readonly Range[] {
  const free = subtractRanges([[0, Number.MAX_SAFE_INTEGER]], numbers);
  return mergeRanges([...numbers, ...lowest(free, count)]);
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
