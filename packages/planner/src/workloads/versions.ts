// Moves a job to a new version.
import { mergeRanges, type Range } from '@paceline/core';
import type { Job } from '../jobs/job.js';
import { firstDifference, subtractRanges } from '../jobs/ranges.js';
import { Version } from '../jobs/version.js';
import type { JobRecord, RolloutRecord, VersionRecord } from '../records/stored.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import { beginCanaries, changesCanaries } from './canaries.js';
import type { Dependencies } from './dependencies/dependencies.js';
import { holdUnder } from './dependencies/holds.js';
import type { StandingNeeds } from './dependencies/standing.js';
import { heldBackAtStart, withAdded } from './held-back.js';
import { reconcileDirty } from './instances.js';
import { findMisplaced, versionsInForce } from './misplaced.js';
import type { WorkloadNeeds } from './needs.js';
import { availableVersions, resultOf, versionToReturnTo } from './results.js';
import { firstNumbers, instanceNumbersFor } from './scaling.js';
import type { ServicePorts } from './service-ports.js';
import type { Sweeps } from './sweeps.js';

export interface VersionNeeds extends WorkloadNeeds {
  readonly sweeps: Sweeps;
  readonly servicePorts: ServicePorts;
  readonly dependencies: Dependencies;
  readonly schedules: StandingNeeds['schedules'];
  onNewVersion(job: Job, before: Version): void;
}

export type NewVersion = Pick<VersionRecord, 'spec' | 'generation' | 'assignedPorts' | 'cause' | 'actor'>;

export function nextVersion(job: Job, change: NewVersion, nowMs: number): Version {
  const { scheduledAtMs } = job.target.record;
  const kept = scheduledAtMs !== undefined && { scheduledAtMs };
  return new Version({ jobId: job.id, version: job.record.version + 1, ...kept, ...change, createdAtMs: nowMs });
}

/** What the job's record says under the version, its rollout apart. A `reason` marks the scheduler's own rollback. */
export function recordUnder(
  ofJob: JobTasks,
  target: Version,
  reason?: string,
): Partial<JobRecord> & Pick<JobRecord, 'instanceNumbers'> {
  const { version, cause } = target.record;
  // A gang's numbers have no gaps, since they are places in its list of peers.
  const numbers = target.policy.gang ? firstNumbers(target.spec.instances) : instanceNumbersFor(ofJob, target);
  const changes = { version, instanceNumbers: target.policy.schedule ? [] : numbers };
  if (cause === 'scale' || ofJob.ofUnknownVersion.size === 0) return changes;
  // The scheduler's own rollback returns to how things were, with the tasks of unknown version left alone.
  return { ...changes, replacesUnknownBelowVersion: reason === undefined ? version : undefined };
}

function hasNewTasks({ hasUnknownTasksToReplace }: JobTasks, before: Version, after: Version): boolean {
  return !after.runsLike(before) || (after.record.cause !== 'scale' && hasUnknownTasksToReplace);
}

/** `before` stands for the job's version, perhaps with its secrets hidden. */
export function startsRollout(ofJob: JobTasks, before: Version, after: Version): boolean {
  const { kind, record } = ofJob.job;
  const { cause } = after.record;
  // A rollout that failed is tried again when its limits change, though its tasks do not. Its pool is no such limit.
  const isRetry =
    record.rollout?.state === 'failed' &&
    cause !== 'scale' &&
    !(cause === 'update' && after.onlyChangesSharing(before));
  // A rollback ends the update under way, even if both run the same task.
  const isUndo = record.rollout?.state === 'rolling' && cause === 'rollback';
  return (
    kind !== 'batch' && (isRetry || isUndo || changesCanaries(ofJob.job, after) || hasNewTasks(ofJob, before, after))
  );
}

/** Makes a new version the job's target, and starts a rollout if a service's tasks must change. */
export function addVersion(needs: VersionNeeds, job: Job, change: NewVersion, reason?: string): void {
  const { context, jobs, tasks, placement, backoffs, replacements, servicePorts } = needs;
  reconcileDirty(needs);
  const ofJob = tasks.of(job);
  const { target: before, record: old } = job;
  const inForce = versionsInForce(job);
  const target = nextVersion(job, { ...change, assignedPorts: servicePorts.assign(change.spec) }, context.nowMs);
  const rollsOut = startsRollout(ofJob, before, target);
  if (hasNewTasks(ofJob, before, target)) backoffs.forgetAll(job);
  const under = recordUnder(ofJob, target, reason);
  const changes = {
    ...under,
    ...(rollsOut ? beginRollout(needs, job, change, reason) : carryOver(job, target, under.instanceNumbers)),
    ...holdUnder(needs, job, target, rollsOut),
    taskVersion: target.countChangedTasks(before) > 0 ? target.record.version : old.taskVersion,
  };
  const toReturnTo = [versionToReturnTo(job), availableVersions(job).at(-1), ...job.heldBackVersions];
  const isNeeded = (version: Version): boolean =>
    ofJob.countsByVersion.has(version) ||
    version.record.version === job.record.rollout?.fromVersion ||
    [...toReturnTo, ...job.heldBackVersions].includes(version);
  jobs.addVersion(job, target, changes, isNeeded);
  ofJob.followPool();
  if (rollsOut) jobs.save(job, { misplaced: findMisplaced(placement, ofJob, job, inForce) });
  if (rollsOut) beginCanaries(needs, job, old, before);
  replacements.of(job).forgetScaledAway(job);
  needs.onNewVersion(job, before);
  const first = change.cause === 'scale' ? firstDifference(old.instanceNumbers, under.instanceNumbers) : 0;
  needs.sweeps.rederive(job, first);
}

/** The count is about load, and stays. But one that came with an unfinished update goes with it. */
export function returnTo(job: Job, { spec, record }: Version, actor: string): NewVersion {
  const fromVersion = job.unfinishedUpdate?.fromVersion ?? job.record.version;
  const counted = [...job.versions.values()].findLast(
    ({ record: { version, cause } }) => version === fromVersion || cause === 'scale',
  );
  const { instances } = (counted ?? job.target).spec;
  return { spec: { ...spec, instances }, generation: record.generation, cause: 'rollback', actor };
}

function beginRollout(needs: VersionNeeds, job: Job, { cause }: NewVersion, reason?: string): Partial<JobRecord> {
  const [ofJob, sets] = [needs.tasks.of(job), needs.replacements.of(job)];
  const kind = cause === 'rollback' ? 'rollback' : 'update';
  const takenOver = kind === 'update' ? job.unfinishedUpdate : undefined;
  const rollout: RolloutRecord = {
    kind,
    state: 'rolling',
    fromVersion: takenOver?.fromVersion ?? job.record.version,
    startedAtMs: needs.context.nowMs,
    baseline: ofJob.counts.ready,
    failures: 0,
    reason,
  };
  sets.furthest = undefined;
  return { rollout, heldBack: kind === 'update' ? heldBackAtStart(ofJob, sets) : undefined, startup: undefined };
}

/** For a version that runs like the one before it. */
function carryOver(job: Job, target: Version, numbers: readonly Range[]): Partial<JobRecord> {
  const { results, rollout, awaiting, misplaced, instanceNumbers } = job.record;
  const result = resultOf(job, job.target);
  const changes = result ? { results: { ...results, [target.record.version]: result } } : {};
  if (rollout?.state !== 'failed' && awaiting?.what !== 'update' && !job.canary) return changes;
  const added = subtractRanges(numbers, instanceNumbers);
  return { ...changes, heldBack: withAdded(job, added), misplaced: misplaced && mergeRanges([...misplaced, ...added]) };
}
