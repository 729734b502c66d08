// Which tasks must move when a service's constraints change. It is decided once, when the change is made, and stored.
import type { Range } from '@paceline/core';
import type { Constraint } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import { rangesOf } from '../jobs/ranges.js';
import type { Version } from '../jobs/version.js';
import { ConstraintCounts } from '../placement/constraints/counts.js';
import { couldHost } from '../placement/fit.js';
import type { Surroundings } from '../placement/stages.js';
import { addCount } from '../tasks/counted.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Task } from '../tasks/task.js';
import { byWorth } from './common.js';

/** Each value of the field may keep `each` tasks, and `extra` of the values may keep one more. */
interface Quota {
  readonly field: string;
  readonly each: number;
  extra: number;
  readonly counts: Map<string | undefined, number>;
}

/** The versions whose constraints the job's tasks were placed by. Call before the job changes. */
export function versionsInForce({ target, unfinishedUpdate, versions }: Job): Version[] {
  return [target, versions.get(unfinishedUpdate?.fromVersion ?? 0) ?? target];
}

/** `job` has its new version, and may be a draft. The tasks that are worth the most get to stay. */
export function findMisplaced(
  around: Surroundings,
  ofJob: JobTasks,
  job: Job,
  before: readonly Version[],
): readonly Range[] {
  const { target, versions } = job;
  const { constraints } = target.policy;
  const isAlike = (version: Version | undefined): boolean => version?.constraintsKey === target.constraintsKey;
  if (constraints.length === 0 || [...ofJob.countsByVersion.keys()].every(isAlike)) return [];

  const rankOf = ({ version, instance, agent }: Task): number =>
    isAlike(versions.get(version)) ? 0 : job.isOpen(instance) && !agent.isDraining ? 1 : 2;
  const tasks = [...ofJob.tasks()]
    .filter(
      ({ isKept, version, instance }) => isKept && versions.get(version)?.keyFor(instance) === target.keyFor(instance),
    )
    .sort((a, b) => rankOf(a) - rankOf(b) || byWorth(a, b));
  let fitting = tasks.filter((task) => constraints.every((constraint) => admits(constraint, task)));
  for (const { field } of constraints.filter(({ kind }) => kind === 'together')) {
    const placedAlike = fitting.filter((task) => rankOf(task) === 0);
    const value = commonestValue(placedAlike.length > 0 ? placedAlike : fitting, field);
    fitting = fitting.filter(({ agent }) => agent.fieldValue(field) === value);
  }
  const quotas = constraints.flatMap((constraint) => quotaOf(constraint, job, before, around) ?? []);
  const staying = new Set(fitting.filter((task) => takePlace(quotas, task)));
  return rangesOf(tasks.filter((task) => !staying.has(task) && !task.hasVolumes).map(({ instance }) => instance));
}

function admits(constraint: Constraint, { agent }: Task): boolean {
  const value = agent.fieldValue(constraint.field);
  return constraint.kind === 'match' ? constraint.admits(value) : value !== undefined;
}

function commonestValue(tasks: readonly Task[], field: string): string | undefined {
  const counts = new Map<string | undefined, number>();
  for (const { agent } of tasks) addCount(counts, agent.fieldValue(field), 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}

function quotaOf(
  constraint: Constraint,
  job: Job,
  before: readonly Version[],
  around: Surroundings,
): Quota | undefined {
  const { field } = constraint;
  if (constraint.kind === 'limit') return { field, each: constraint.maxPerValue, extra: 0, counts: new Map() };
  if (constraint.kind !== 'even') return undefined;
  // Tasks are not evened out when agents come and go, so a GROUP_BY that the job had already moves none.
  const asksAsMuch = (old: Constraint): boolean =>
    old.kind === 'even' && old.field === field && old.minValues >= constraint.minValues;
  if (before.every(({ policy }) => policy.constraints.some(asksAsMuch))) return undefined;
  const ask = { job, template: job.target.common, constraints: new ConstraintCounts(job.target) };
  const usable = [...around.cluster.agentsBy(field).values()].filter((agents) =>
    agents.some((agent) => couldHost(ask, agent, around)),
  );
  const values = Math.max(usable.length, constraint.minValues);
  const { instances } = job.spec;
  return { field, each: Math.floor(instances / values), extra: instances % values, counts: new Map() };
}

/** False if one of the quotas is used up where the task is. */
function takePlace(quotas: readonly Quota[], { agent }: Task): boolean {
  const hasRoom = ({ field, each, extra, counts }: Quota): boolean =>
    (counts.get(agent.fieldValue(field)) ?? 0) < each + Math.sign(extra);
  if (!quotas.every(hasRoom)) return false;
  for (const quota of quotas) if (addCount(quota.counts, agent.fieldValue(quota.field), 1) > quota.each) quota.extra--;
  return true;
}
