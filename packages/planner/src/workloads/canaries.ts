// Which instances are an update's canaries. Every other instance is held back until the promotion.
import { countInRanges, mergeRanges, rangesContain, type Range } from '@paceline/core';
import { countCanaries } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import { intersectRanges, rangesOf, subtractRanges } from '../jobs/ranges.js';
import type { Version } from '../jobs/version.js';
import { ConstraintCounts } from '../placement/constraints/counts.js';
import { agentOfInstance } from '../placement/own-agents.js';
import type { CanaryRecord, HeldBack, JobRecord } from '../records/stored.js';
import { isAllowedOn } from './daemon-agents.js';
import { aroundCanaries, heldBackBesideCanaries, withAdded } from './held-back.js';
import type { WorkloadNeeds } from './needs.js';
import { availableVersions } from './results.js';
import type { Sweeps } from './sweeps.js';

export type CanaryNeeds = WorkloadNeeds & { readonly sweeps: Sweeps };

/** A file that asks for another number of canaries takes over from their update, even with the same task. */
export function changesCanaries({ canary, spec }: Job, after: Version): boolean {
  return !!canary && after.record.cause === 'update' && after.spec.update?.canary !== spec.update?.canary;
}

/** Whether the job has run anything that its other instances could keep. */
export function hasVersionToKeep(job: Job, { instanceNumbers, awaiting, rollout }: JobRecord): boolean {
  if (rollout?.canary) return true;
  return instanceNumbers.length > 0 && (awaiting?.what !== 'start' || availableVersions(job).length > 0);
}

/** Call once a rollout has begun. `old` and `before` are the record and the version that the job had until then. */
export function beginCanaries(needs: WorkloadNeeds, job: Job, old: JobRecord, before: Version): void {
  const { context, jobs, tasks, replacements } = needs;
  const { rollout, instanceNumbers, heldBack = [], misplaced } = job.record;
  const { cause } = job.target.record;
  const former = old.rollout?.canary;
  // A restart has no canaries of its own, but it must not take the place of a promotion.
  const inherited = cause === 'restart' ? former : undefined;
  const count = cause === 'update' && hasVersionToKeep(job, old) ? countCanaries(job.spec, job.instanceCount) : 0;
  if (!rollout || (count === 0 && !inherited)) return;

  const kept = heldBackBesideCanaries(old, instanceNumbers);
  const tried = former && job.target.runsLike(before) ? former.instances : [];
  const instances = inherited?.instances ?? choose(needs, job, kept, count, instanceNumbers, tried);
  if (instances.length === 0 && !inherited) return;
  const hasServed = (): boolean =>
    [...tasks.of(job).tasks()].some(({ isReady, version }) => isReady && job.versions.get(version)?.runsLike(before));
  const canary: CanaryRecord = {
    phase: 'moving',
    instances,
    hasWayBack: former?.hasWayBack ?? (rollout.fromVersion === old.version && hasServed()),
    restartsBelowRun: inherited ? context.runs.next() : former?.restartsBelowRun,
  };
  const added = subtractRanges(instanceNumbers, old.instanceNumbers);
  replacements.of(job).canariesAvailableSinceMs = undefined;
  jobs.save(job, {
    rollout: { ...rollout, canary },
    heldBack: aroundCanaries(kept, heldBack, instances),
    misplaced: misplaced && mergeRanges([...misplaced, ...added]),
  });
}

/**
 * The lowest instances that the update changes, or has changed if they are in `tried`, since no other would try it.
 * A daemon's instance cannot go elsewhere, so the new version must allow its agent, and it must serve if any does.
 */
function choose(
  needs: WorkloadNeeds,
  job: Job,
  kept: readonly HeldBack[],
  count: number,
  among: readonly Range[],
  tried: readonly Range[] = [],
): readonly Range[] {
  const serving = job.roster ? intersectRanges(among, needs.replacements.of(job).available.toRanges()) : [];
  const isChanged = (number: number): boolean =>
    rangesContain(tried, number) ||
    kept.some(({ version, instances }) => rangesContain(instances, number) && job.isOld(version, number));
  const ask = { job, template: job.target.common, constraints: new ConstraintCounts(job.target) };
  const isAllowed = (number: number): boolean => {
    const agent = job.roster && agentOfInstance(job, number, needs.placement);
    return !agent || isAllowedOn(needs, ask, agent);
  };
  const chosen: number[] = [];
  for (const [begin, end] of serving.length > 0 ? serving : among)
    for (let number = begin; number <= end && chosen.length < count; number++)
      if (isChanged(number) && isAllowed(number)) chosen.push(number);
  return rangesOf(chosen);
}

/** Drops the canaries that the job has lost. It finds others if none is left, or if a daemon's has no room to move. */
export function followInstances(needs: CanaryNeeds, job: Job, canary: CanaryRecord): void {
  const { instanceNumbers, heldBack = [] } = job.record;
  const left = intersectRanges(canary.instances, instanceNumbers);
  const cramped = intersectRanges(needs.replacements.of(job).cramped.toRanges(), left);
  let instances: readonly Range[] = left;
  if (job.isUpdating && left.length === 0) {
    instances = choose(needs, job, heldBack, countCanaries(job.spec, job.instanceCount), instanceNumbers);
  } else if (job.isUpdating && cramped.length > 0) {
    const untried = subtractRanges(instanceNumbers, [[0, left.at(-1)?.[1] ?? 0]]);
    const next = choose(needs, job, heldBack, countInRanges(cramped), untried);
    const others = mergeRanges([...subtractRanges(left, cramped), ...next]);
    if (others.length > 0) instances = others;
  }
  const hasNew = subtractRanges(instances, canary.instances).length > 0;
  if (!hasNew && countInRanges(instances) === countInRanges(canary.instances)) return;
  amendCanary(needs, job, { instances, phase: hasNew ? 'moving' : canary.phase });
  // A canary that moved while it was out of reach is no longer held back, though it came back with its old task.
  const passedOver = subtractRanges(left, instances);
  if (passedOver.length > 0) needs.jobs.save(job, { heldBack: withAdded(job, passedOver) });
  if (hasNew) needs.replacements.of(job).furthest = undefined;
  needs.sweeps.rederive(job);
}

export function amendCanary({ jobs }: WorkloadNeeds, job: Job, changes: Partial<CanaryRecord>): void {
  const { rollout } = job.record;
  if (rollout?.canary) jobs.save(job, { rollout: { ...rollout, canary: { ...rollout.canary, ...changes } } });
}

/** The canaries that are not available, or still have a task of an earlier version. */
export function lackingCanaries({ replacements }: WorkloadNeeds, job: Job): Range[] {
  const { available, ofOldVersion } = replacements.of(job);
  return subtractRanges(job.canary?.instances ?? [], subtractRanges(available.toRanges(), ofOldVersion.toRanges()));
}

/** Canaries that have moved and are not available, while others have yet to follow them. */
export function countUnwellCanaries({ replacements }: WorkloadNeeds, job: Job): number {
  if (job.canary?.phase !== 'moving') return 0;
  const { available, unavailableBehind } = replacements.of(job);
  const unavailable = subtractRanges(job.canary.instances, available.toRanges());
  return countInRanges(subtractRanges(unavailable, unavailableBehind.toRanges()));
}
