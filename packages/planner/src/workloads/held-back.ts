// Which instances keep an earlier version while an update is unfinished. Each function returns the record's new list.
import { mergeRanges, type Range } from '@paceline/core';
import type { Job } from '../jobs/job.js';
import { intersectRanges, rangesOf, subtractRanges, withoutNumber } from '../jobs/ranges.js';
import type { HeldBack, JobRecord } from '../records/stored.js';
import { secretKeysOf } from '../secrets/names.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Task } from '../tasks/task.js';
import type { ServiceReplacements } from './replacements.js';

/** An update begins. An instance that does not serve has nothing to lose, so it moves at once. */
export function heldBackAtStart({ job, lostSightOf }: JobTasks, sets: ServiceReplacements): HeldBack[] {
  const inDoubt = rangesOf([...lostSightOf].map(({ instance }) => instance));
  const serving = mergeRanges([...sets.available.toRanges(), ...sets.standIns.toRanges(), ...inDoubt]);
  const earlier = (job.record.heldBack ?? []).map(({ version, instances }) => ({
    version,
    instances: intersectRanges(instances, serving),
  }));
  const atTarget = { version: job.record.version, instances: unlisted(earlier, serving) };
  return [...earlier, atTarget].filter(({ instances }) => instances.length > 0);
}

/** An update goes on after a wait. Of the instances that it may move, those that do not serve move at once. */
export function heldBackAfterWait(ofJob: JobTasks, sets: ServiceReplacements): HeldBack[] {
  const { canary, record } = ofJob.job;
  const serving = heldBackAtStart(ofJob, sets).filter(({ version }) => version !== record.version);
  return canary ? aroundCanaries(record.heldBack ?? [], serving, canary.instances) : serving;
}

/** Takes the canaries from one list, and all other instances from another, whose first version stays the first. */
export function aroundCanaries(
  ofOthers: readonly HeldBack[],
  ofCanaries: readonly HeldBack[],
  canaries: readonly Range[],
): HeldBack[] {
  const byVersion = new Map<number, readonly Range[]>();
  const add = (version: number, instances: readonly Range[]): void => {
    if (instances.length > 0 || byVersion.size === 0)
      byVersion.set(version, mergeRanges([...(byVersion.get(version) ?? []), ...instances]));
  };
  for (const { version, instances } of ofOthers) add(version, subtractRanges(instances, canaries));
  for (const { version, instances } of ofCanaries) add(version, intersectRanges(instances, canaries));
  return [...byVersion].map(([version, instances]) => ({ version, instances }));
}

/** Lists all of `numbers`, each at the version that it keeps if it is no canary. `before` is the job's last record. */
export function heldBackBesideCanaries(before: JobRecord, numbers: readonly Range[]): HeldBack[] {
  const { heldBack = [], rollout, awaiting, version, instanceNumbers } = before;
  const formerCanaries = rollout?.canary?.instances ?? [];
  // A version that was never promoted or released is not one to keep.
  const moved = rollout?.canary || awaiting?.what === 'update' ? [] : unlisted(heldBack, instanceNumbers);
  const kept = [...heldBack, { version, instances: moved }].map((held) => ({
    version: held.version,
    instances: subtractRanges(held.instances, formerCanaries),
  }));
  return joinFirst(kept, numbers);
}

/** A move restarts no task, so one from before it is kept only at a version without the old pool's secrets. */
function versionToKeep(job: Job, { version, instance }: Task): number | undefined {
  const own = job.versions.get(version);
  if (!own || own.policy.pool === job.pool.name) return Math.abs(version);
  const moved = [...job.versions.values()].findLast(
    (other) =>
      other.policy.pool === job.pool.name &&
      other.keyFor(instance) === own.keyFor(instance) &&
      job.isOld(other.record.version, instance),
  );
  return (moved ?? (secretKeysOf(own).length === 0 ? own : undefined))?.record.version;
}

/** Adds every instance that still has an old task, at that task's version. It looks at each task. */
export function withOldTasks(ofJob: JobTasks): HeldBack[] {
  const { job } = ofJob;
  const byVersion = new Map(job.record.heldBack?.map(({ version, instances }) => [version, [...instances]]));
  for (const task of ofJob.tasks()) {
    const { instance, isKept } = task;
    if (!isKept || !task.isOfOldVersionIn(job) || job.isHeldBack(instance)) continue;
    const version = versionToKeep(job, task);
    if (version === undefined) continue;
    const instances = byVersion.get(version) ?? [];
    instances.push([instance, instance]);
    byVersion.set(version, instances);
  }
  return [...byVersion].map(([version, instances]) => ({ version, instances: mergeRanges(instances) }));
}

/** Instances that are added while an update stands still join those that it did not move. */
export function withAdded({ record: { heldBack = [] } }: Job, added: readonly Range[]): HeldBack[] {
  return joinFirst(heldBack, added);
}

function joinFirst(heldBack: readonly HeldBack[], added: readonly Range[]): HeldBack[] {
  return heldBack.map((held, at) =>
    at === 0 ? { ...held, instances: mergeRanges([...held.instances, ...unlisted(heldBack, added)]) } : held,
  );
}

/** A version stays listed without instances, since the instance may still be in that version's pending group. */
export function withoutInstance({ record: { heldBack = [] } }: Job, number: number): HeldBack[] {
  return heldBack.map((held) => ({ ...held, instances: withoutNumber(held.instances, number) }));
}

function unlisted(heldBack: readonly HeldBack[], numbers: readonly Range[]): readonly Range[] {
  return heldBack.reduce((left, { instances }) => subtractRanges(left, instances), numbers);
}
