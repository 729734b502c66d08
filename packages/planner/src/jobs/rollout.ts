// Moves a service's instances to new tasks, for an update or off a draining host, within its limits.
import type { Instance, Job } from '../model/job.js';
import type { RolloutRecord } from '../records.js';
import type { State } from '../state.js';
import { stopTask } from '../tasks/stopping.js';
import { reviewInstance } from './instances.js';
import { rollBackTo } from './versions.js';

/** A surge that has found no room in this time, with offers revived, is taken to have none. */
const ROOM_PATIENCE_MS = 5000;

export function advanceMoves(state: State, job: Job): void {
  const { moves } = job;
  moves.baseline = Math.min(job.spec.instances, Math.max(moves.baseline, moves.available));
  // Taking a task away is safe only while another can be launched.
  if (!state.subscription || job.record.goal !== 'run') return;
  if (job.record.rollout?.state === 'rolling' && judgeRollout(state, job, job.record.rollout)) return;
  if (!state.mayLaunch(job)) return;

  const { maxSurge, maxUnavailable } = job.policy.update;
  for (const instance of moves.waitingUnready) if (mayMove(instance)) replaceInPlace(state, instance);
  for (const instance of moves.waiting) {
    const unavailable = countUnavailable(job);
    if (moves.surging.size + unavailable >= maxSurge + maxUnavailable) break;
    if (!mayMove(instance)) continue;
    if (moves.surging.size < maxSurge) surge(state, instance);
    else if (unavailable < maxUnavailable) replaceInPlace(state, instance);
    else break;
  }
  if (job.policy.update.inPlaceWhenFull && countUnavailable(job) === 0) makeRoom(state, job);
}

export function countUnavailable({ moves }: Job): number {
  return Math.max(0, moves.baseline - moves.available);
}

/** A rollout that failed stays where it is, but draining goes on. */
function mayMove({ job, tasks }: Instance): boolean {
  return job.record.rollout?.state !== 'failed' || tasks.some((task) => task.node.isDraining);
}

function surge(state: State, instance: Instance): void {
  instance.isSurging = true;
  instance.surgingSinceMs = state.nowMs;
  reviewInstance(state, instance);
}

function replaceInPlace(state: State, instance: Instance): void {
  for (const task of instance.tasks) if (task.isOutdated) stopTask(state, task, 'replaced');
  reviewInstance(state, instance);
}

/** Frees one old task's place for a surge that has nowhere to go, provided that the new task could use it. */
function makeRoom(state: State, job: Job): void {
  for (const instance of job.moves.surging) {
    const old = instance.isPending ? instance.tasks.find((task) => task.isKept) : undefined;
    const template = job.target.templateFor(instance.number);
    if (!old?.isOfOldVersion || !mayMove(instance) || !job.rules.couldHost(old.node, template)) continue;
    const isHopeless = job.lanes.get(template)?.state === 'parked' && old.node.agent.isCapacityKnown;
    const atMs = Math.max(instance.surgingSinceMs, instance.notBeforeMs, state.launchingSinceMs) + ROOM_PATIENCE_MS;
    if (isHopeless || state.nowMs >= atMs) replaceInPlace(state, instance);
    else state.touchAt(job, atMs);
    return;
  }
}

/** Ends a rollout that is complete or has failed, and says whether it did. */
function judgeRollout(state: State, job: Job, rollout: RolloutRecord): boolean {
  const { moves, counts } = job;
  const { maxFailures, deadlineMs } = job.policy.update;
  const needed = Math.min(job.spec.instances, Math.max(1, moves.baseline));
  const unsettled = counts.starting + counts.running + counts.stopping - moves.available + moves.backingOff.size;
  if (moves.ofOldVersion.size === 0 && unsettled === 0 && moves.available >= needed) {
    state.saveJob(job, { rollout: { ...rollout, state: 'done' } });
    return true;
  }
  if (rollout.kind === 'update' && rollout.failures >= maxFailures) {
    const last = job.lastFailure?.message ?? job.lastFailure?.reason;
    failRollout(state, job, rollout, `${rollout.failures} new tasks failed${last ? `, the last with: ${last}` : ''}`);
    return true;
  }
  if (!state.mayLaunch(job)) return false;

  const left = moves.ofOldVersion.size + job.spec.instances - moves.available;
  if (left < moves.fewestLeft) [moves.fewestLeft, moves.progressAtMs] = [left, state.nowMs];
  const deadlineAtMs = Math.max(moves.progressAtMs, state.launchingSinceMs) + deadlineMs;
  // A rollback has nowhere else to go, so it keeps trying.
  if (rollout.kind === 'rollback') return false;
  if (state.nowMs < deadlineAtMs) {
    state.touchAt(job, deadlineAtMs);
    return false;
  }
  failRollout(state, job, rollout, `it made no progress within its deadline of ${deadlineMs / 1000} s`);
  return true;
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
