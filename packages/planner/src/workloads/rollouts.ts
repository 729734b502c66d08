// Decides when an update or a rollback is complete, or has failed.
import type { Job } from '../jobs/job.js';
import type { RolloutRecord } from '../records/stored.js';
import { countUnavailable, countUnplaceable, countUnsettled } from './availability.js';
import type { ServiceReplacements } from './replacements.js';
import { addVersion, returnTo, type VersionNeeds } from './versions.js';

export function judgeRollout(needs: VersionNeeds, job: Job): void {
  const { context, controls, jobs } = needs;
  const { rollout, goal, lastFailure } = job.record;
  if (rollout?.state !== 'rolling' || goal !== 'run' || job.isSweeping || !controls.subscription) return;
  const { maxFailures, deadlineMs } = job.policy.update;
  if (isComplete(needs, job, rollout)) {
    jobs.update(job, { rollout: { ...rollout, state: 'done' } });
    return;
  }
  // A rollback has nowhere else to go, so it keeps trying.
  if (rollout.kind === 'rollback') return;
  if (rollout.failures >= maxFailures) {
    const last = lastFailure?.message ?? lastFailure?.reason;
    failRollout(needs, job, rollout, `${rollout.failures} new tasks failed${last ? `, the last with: ${last}` : ''}`);
  } else if (controls.mayLaunch(job.record)) {
    const progressAtMs = noteProgress(needs.replacements.of(job), context.nowMs);
    const deadlineAtMs = Math.max(progressAtMs, controls.launchingSinceMs) + deadlineMs;
    if (context.nowMs < deadlineAtMs) jobs.markDirtyAt(job, deadlineAtMs);
    else failRollout(needs, job, rollout, `it made no progress within its deadline of ${deadlineMs / 1000} s`);
  }
}

/** Instances that had no room before the rollout do not hold it up. */
function isComplete(needs: VersionNeeds, job: Job, { kind, baseline }: RolloutRecord): boolean {
  const { ofOldVersion, available } = needs.replacements.of(job);
  if (ofOldVersion.size > 0 || countUnsettled(needs, job) > 0) return false;
  if (available.size >= Math.min(job.spec.instances, Math.max(1, baseline))) return true;
  return kind === 'rollback' && countUnavailable(needs, job) <= countUnplaceable(needs, job);
}

/** Returns when the rollout last came further than before. Scaling up and down again is no progress. */
function noteProgress(sets: ServiceReplacements, nowMs: number): number {
  const { ofOldVersion, available, furthest } = sets;
  if (furthest && ofOldVersion.size >= furthest.old && available.size <= furthest.available) return furthest.atMs;
  sets.furthest = {
    old: Math.min(ofOldVersion.size, furthest?.old ?? Infinity),
    available: Math.max(available.size, furthest?.available ?? 0),
    atMs: nowMs,
  };
  return nowMs;
}

function failRollout(needs: VersionNeeds, job: Job, rollout: RolloutRecord, cause: string): void {
  const { context, jobs, sweeps } = needs;
  const reason = `The update to version ${job.record.version} failed: ${cause}`;
  const earlier = job.policy.update.autoRollback ? job.versions.get(rollout.fromVersion) : undefined;
  if (earlier) {
    context.step.warn('rollout-failed', `${job.name}: ${reason}. Rolling back to version ${rollout.fromVersion}.`);
    addVersion(needs, job, returnTo(job, earlier, 'paceline'), reason);
    return;
  }
  const remedy = `Submit a corrected job, or run \`paceline rollback ${job.name}\`.`;
  context.step.warn('rollout-failed', `${job.name}: ${reason}. ${remedy}`);
  jobs.update(job, { rollout: { ...rollout, state: 'failed', reason } });
  sweeps.start(job);
}
