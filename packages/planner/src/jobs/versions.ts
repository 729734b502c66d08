import type { JobSpec } from '@paceline/jobspec';
import type { Job } from '../model/job.js';
import { Version } from '../model/version.js';
import type { RolloutRecord, VersionRecord } from '../records.js';
import { watchDoubtsAfresh } from '../recovery/replacing.js';
import type { State } from '../state.js';
import { rebuildJob } from './review.js';
import { instanceNumbersFor } from './scaling.js';

/** Scaling is counted apart, so that an autoscaler does not push out the versions worth returning to. */
const KEPT_VERSIONS = 20;
const KEPT_SCALINGS = 10;

export type NewVersion = Pick<VersionRecord, 'spec' | 'generation' | 'cause' | 'actor'>;

export function saveVersion(state: State, jobId: number, version: number, change: NewVersion): Version {
  const record = { jobId, version, ...change, createdAtMs: state.nowMs };
  state.outbox.writes.push({ type: 'version', record });
  return new Version(record);
}

/** Makes a new version the job's target, and starts a rollout if a service's tasks must change. */
export function addVersion(state: State, job: Job, change: NewVersion, reason?: string): void {
  const before = job.target;
  const target = saveVersion(state, job.record.id, job.record.version + 1, change);
  const instanceNumbers = instanceNumbersFor(job, target);
  const isNewTask = !target.runsLike(before) || (change.cause !== 'scale' && job.hasUnknownTasksToReplace);
  let { rollout } = job.record;
  // A rollout that failed is tried again when its limits change, though its tasks do not.
  const isRetry = rollout?.state === 'failed' && change.cause !== 'scale';
  // A rollback ends the update under way, even if both run the same task.
  const isUndo = rollout?.state === 'rolling' && change.cause === 'rollback';
  if (job.isService && (isNewTask || isRetry || isUndo)) {
    rollout = startRollout(state, job, change.cause === 'rollback' ? 'rollback' : 'update', reason);
  }
  if (isNewTask) for (const instance of job.instances.values()) instance.failuresInARow = instance.notBeforeMs = 0;
  job.versions.set(target.record.version, target);
  job.target = target;
  const { version } = target.record;
  const taskVersion = target.countChangedTasks(before) > 0 ? version : job.record.taskVersion;
  state.saveJob(job, { version, taskVersion, instanceNumbers, rollout });
  if (change.cause !== 'scale' && job.tasksOfUnknownVersion.size > 0) {
    // A rollback with a reason is the scheduler's own, and returns to how things were: with those tasks left alone.
    state.saveJob(job, { replacesUnknownBelowVersion: reason === undefined ? version : undefined });
  }
  pruneVersions(state, job);
  if (target.policy.replaceUnreachableAfterMs !== before.policy.replaceUnreachableAfterMs)
    watchDoubtsAfresh(state, job);
  rebuildJob(state, job);
}

/** The instance count stays: it is about load, not about the version. */
export function rollBackTo(state: State, job: Job, earlier: Version, actor: string, reason?: string): void {
  const spec: JobSpec = { ...earlier.spec, instances: job.spec.instances };
  addVersion(state, job, { spec, generation: earlier.record.generation, cause: 'rollback', actor }, reason);
}

function startRollout(state: State, job: Job, kind: RolloutRecord['kind'], reason?: string): RolloutRecord {
  const { rollout, version } = job.record;
  // The version to return to is the last one that was rolled out in full.
  const unfinished = rollout?.kind === 'update' && rollout.state !== 'done' ? rollout : undefined;
  job.moves.furthest = undefined;
  return {
    kind,
    state: 'rolling',
    fromVersion: kind === 'update' ? (unfinished?.fromVersion ?? version) : version,
    startedAtMs: state.nowMs,
    baseline: job.counts.ready,
    failures: 0,
    reason,
  };
}

function pruneVersions(state: State, job: Job): void {
  const kept = { scalings: 0, others: 0 };
  for (const { record, taskCount } of [...job.versions.values()].reverse()) {
    const isRecent = record.cause === 'scale' ? ++kept.scalings <= KEPT_SCALINGS : ++kept.others <= KEPT_VERSIONS;
    if (isRecent || taskCount > 0 || record.version === job.record.rollout?.fromVersion) continue;
    job.versions.delete(record.version);
    state.outbox.removals.push({ type: 'remove-version', jobId: record.jobId, version: record.version });
  }
}
