// Moves a job to a new version.
import type { Job } from '../jobs/job.js';
import { Version } from '../jobs/version.js';
import type { JobRecord, RolloutRecord, VersionRecord } from '../records/stored.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { WorkloadNeeds } from './needs.js';
import { firstDifference, instanceNumbersFor } from './scaling.js';
import type { Sweeps } from './sweeps.js';

export interface VersionNeeds extends WorkloadNeeds {
  readonly sweeps: Sweeps;
  onNewVersion(job: Job, before: Version): void;
}

export type NewVersion = Pick<VersionRecord, 'spec' | 'generation' | 'cause' | 'actor'>;

export function nextVersion(job: Job, change: NewVersion, nowMs: number): Version {
  return new Version({ jobId: job.id, version: job.record.version + 1, ...change, createdAtMs: nowMs });
}

/** What the job's record says under the version, its rollout apart. A `reason` marks the scheduler's own rollback. */
export function recordUnder(ofJob: JobTasks, target: Version, reason?: string): Partial<JobRecord> {
  const { version, cause } = target.record;
  const changes = { version, instanceNumbers: instanceNumbersFor(ofJob, target) };
  if (cause === 'scale' || ofJob.ofUnknownVersion.size === 0) return changes;
  // The scheduler's own rollback returns to how things were, with the tasks of unknown version left alone.
  return { ...changes, replacesUnknownBelowVersion: reason === undefined ? version : undefined };
}

/** Makes a new version the job's target, and starts a rollout if a service's tasks must change. */
export function addVersion(needs: VersionNeeds, job: Job, change: NewVersion, reason?: string): void {
  const { context, jobs, tasks, backoffs, replacements } = needs;
  const ofJob = tasks.of(job);
  const before = job.target;
  const target = nextVersion(job, change, context.nowMs);
  const isNewTask = !target.runsLike(before) || (change.cause !== 'scale' && ofJob.hasUnknownTasksToReplace);
  const { instanceNumbers } = job.record;
  let { rollout, taskVersion } = job.record;
  // A rollout that failed is tried again when its limits change, though its tasks do not.
  const isRetry = rollout?.state === 'failed' && change.cause !== 'scale';
  // A rollback ends the update under way, even if both run the same task.
  const isUndo = rollout?.state === 'rolling' && change.cause === 'rollback';
  if (job.kind === 'service' && (isNewTask || isRetry || isUndo)) {
    rollout = newRollout(ofJob, change.cause === 'rollback' ? 'rollback' : 'update', context.nowMs, reason);
    replacements.of(job).furthest = undefined;
  }
  if (isNewTask) backoffs.forgetAll(job);
  if (target.countChangedTasks(before) > 0) taskVersion = target.record.version;
  const changes = { ...recordUnder(ofJob, target, reason), rollout, taskVersion };
  jobs.addVersion(job, target, changes, (version) => ofJob.countsByVersion.has(version));
  needs.onNewVersion(job, before);
  const first = change.cause === 'scale' ? firstDifference(instanceNumbers, job.record.instanceNumbers) : 0;
  needs.sweeps.rederive(job, first);
}

/** The instance count stays: it is about load, not about the version. */
export function returnTo(job: Job, { spec, record }: Version, actor: string): NewVersion {
  return { spec: { ...spec, instances: job.spec.instances }, generation: record.generation, cause: 'rollback', actor };
}

function newRollout(
  { job, counts }: JobTasks,
  kind: RolloutRecord['kind'],
  nowMs: number,
  reason?: string,
): RolloutRecord {
  const { rollout, version } = job.record;
  // The version to return to is the last one that was rolled out in full.
  const unfinished = rollout?.kind === 'update' && rollout.state !== 'done' ? rollout : undefined;
  const fromVersion = kind === 'update' ? (unfinished?.fromVersion ?? version) : version;
  return { kind, state: 'rolling', fromVersion, startedAtMs: nowMs, baseline: counts.ready, failures: 0, reason };
}
