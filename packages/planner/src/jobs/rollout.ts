// Decides when an update or a rollback is complete, or has failed.
import type { Job } from '../model/job.js';
import type { RolloutRecord } from '../records.js';
import type { State } from '../state.js';
import { reviewInstance } from './instances.js';
import { countHopeless, countUnavailable, countUnsettled } from './moves.js';
import { rollBackTo } from './versions.js';

export function judgeRollout(state: State, job: Job): void {
  const { rollout, goal } = job.record;
  if (rollout?.state !== 'rolling' || goal !== 'run' || !state.subscription) return;
  const { maxFailures, deadlineMs } = job.policy.update;
  if (isComplete(job, rollout)) {
    state.saveJob(job, { rollout: { ...rollout, state: 'done' } });
    return;
  }
  // A rollback has nowhere else to go, so it keeps trying.
  if (rollout.kind === 'rollback') return;
  if (rollout.failures >= maxFailures) {
    const last = job.record.lastFailure?.message ?? job.record.lastFailure?.reason;
    failRollout(state, job, rollout, `${rollout.failures} new tasks failed${last ? `, the last with: ${last}` : ''}`);
  } else if (state.mayLaunch(job)) {
    const deadlineAtMs = Math.max(noteProgress(state, job), state.launchingSinceMs) + deadlineMs;
    if (state.nowMs < deadlineAtMs) state.touchAt(job, deadlineAtMs);
    else failRollout(state, job, rollout, `it made no progress within its deadline of ${deadlineMs / 1000} s`);
  }
}

/** Instances that had no room before the rollout do not hold it up. */
function isComplete(job: Job, { kind, baseline }: RolloutRecord): boolean {
  const { moves, spec } = job;
  if (moves.ofOldVersion.size > 0 || countUnsettled(job) > 0) return false;
  if (moves.available >= Math.min(spec.instances, Math.max(1, baseline))) return true;
  return kind === 'rollback' && countUnavailable(job) <= countHopeless(job);
}

/** Returns when the rollout last came further than before. Scaling up and down again is no progress. */
function noteProgress({ nowMs }: State, { moves }: Job): number {
  const { ofOldVersion, available, furthest } = moves;
  if (furthest && ofOldVersion.size >= furthest.old && available <= furthest.available) return furthest.atMs;
  moves.furthest = {
    old: Math.min(ofOldVersion.size, furthest?.old ?? Infinity),
    available: Math.max(available, furthest?.available ?? 0),
    atMs: nowMs,
  };
  return nowMs;
}

function failRollout(state: State, job: Job, rollout: RolloutRecord, cause: string): void {
  const reason = `The update to version ${job.record.version} failed: ${cause}`;
  const earlier = job.policy.update.autoRollback ? job.versions.get(rollout.fromVersion) : undefined;
  if (earlier) {
    state.warn('rollout-failed', `${job.name}: ${reason}. Rolling back to version ${rollout.fromVersion}.`);
    rollBackTo(state, job, earlier, 'paceline', reason);
    return;
  }
  state.warn(
    'rollout-failed',
    `${job.name}: ${reason}. Submit a corrected job, or run \`paceline rollback ${job.name}\`.`,
  );
  state.saveJob(job, { rollout: { ...rollout, state: 'failed', reason } });
  for (const instance of job.moves.surging) {
    instance.isSurging = false;
    reviewInstance(state, instance);
  }
}
