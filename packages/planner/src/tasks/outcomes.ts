// What the end of a task means for its instance.
import { rangesContain } from '@paceline/core';
import { reviewInstance } from '../jobs/instances.js';
import type { Instance } from '../model/job.js';
import type { Outcome } from '../model/progress.js';
import type { Task } from '../model/task.js';
import type { TaskStatus } from '../records.js';
import type { State } from '../state.js';

/** A task that ran this long was sound, so its failure starts the back-off afresh. */
const SOUND_AFTER_MS = 60_000;

/** Whether the instance is charged for a task that ended, or was given up, in this status. */
export function isFailure({ state, stop, givenUp, reached, reason }: TaskStatus): boolean {
  if (givenUp || reason === 'REASON_AGENT_DRAINING') return false;
  if (stop) return stop.cause === 'time-limit';
  return reached !== 'master' || (state !== 'lost' && state !== 'unreachable');
}

/** Call when a task leaves this status. */
export function noteSoundRun({ nowMs }: State, instance: Instance, { state, health, sinceMs }: TaskStatus): void {
  if (state === 'running' && health !== 'unhealthy' && nowMs - sinceMs >= SOUND_AFTER_MS) instance.failuresInARow = 0;
}

export function recordSuccess(state: State, instance: Instance): void {
  endInstance(state, instance, 'succeeded');
}

/** Spends a retry or fails a batch instance, and backs off. */
export function recordFailure(state: State, task: Task, { isForced = false } = {}): void {
  const instance = task.seat?.instance;
  if (!instance?.job.isOpen(instance.number)) return;
  const { job } = instance;
  const { reason, message, mesosState } = task.status;
  const { taskId, hostname } = task;
  const lastFailure = { taskId, hostname, reason: reason ?? mesosState, message, atMs: state.nowMs };
  state.saveJob(job, { lastFailure }, job.record.updatedAtMs);
  if (job.isService) {
    // The instance's next task will be of another version, and owes nothing for this one.
    if (task.isOfOldVersion) return;
    countAgainstRollout(state, task, instance);
  } else if (instance.tasks.some((other) => other !== task && other.isKept)) {
    return;
  } else if (task.status.state !== 'unreachable' || isForced) {
    // An unreachable task may well be running still, so it is replaced at no cost and a short partition fails nothing.
    if (job.progress.retriesSpentBy(instance.number) >= job.policy.retries) {
      endInstance(state, instance, 'failed');
      return;
    }
    job.progress.spendRetry(instance.number);
    state.outbox.jobsWithProgress.add(job);
  }
  backOff(state, instance);
}

function countAgainstRollout(state: State, task: Task, { job }: Instance): void {
  const { rollout } = job.record;
  // A lost agent says nothing about the new version.
  const isOwnFault = task.status.state !== 'lost' && task.status.state !== 'unreachable';
  if (rollout?.state !== 'rolling' || !isOwnFault || task.version <= rollout.fromVersion) return;
  state.saveJob(job, { rollout: { ...rollout, failures: rollout.failures + 1 } });
}

function backOff(state: State, instance: Instance): void {
  const { initialMs, factor, maxMs } = instance.job.policy.backoff;
  const delayMs = initialMs === 0 ? 0 : Math.min(maxMs, initialMs * factor ** instance.failuresInARow);
  instance.failuresInARow++;
  instance.notBeforeMs = state.nowMs + Math.round(delayMs);
  state.timers.add(instance.notBeforeMs, () => reviewInstance(state, instance));
}

/** A success is final. It also overrides a failure, when a task that was given up returns finished. */
function endInstance(state: State, { job, number }: Instance, outcome: Outcome): void {
  const before = job.progress.outcomeOf(number);
  if (before === 'succeeded') return;
  job.progress.end(number, outcome);
  state.outbox.jobsWithProgress.add(job);
  if (!rangesContain(job.record.instanceNumbers, number)) return;
  if (before) job.counts[before]--;
  job.counts[outcome]++;
}
