// Tasks in doubt may still run. Their instances move on only after a delay, slowly, and not all at once.
import { reviewInstance } from '../jobs/instances.js';
import type { Job } from '../model/job.js';
import { mayStillRun, type Task } from '../model/task.js';
import type { State } from '../state.js';
import { setStatus } from '../tasks/bookkeeping.js';
import { isFailure, recordFailure } from '../tasks/outcomes.js';

/** Long enough for the rest of a burst to arrive, so that it is judged as a whole. */
const MIN_DELAY_MS = 1000;
/** A new subscription first gets this long to hear which tasks came back meanwhile. */
export const RECONCILING_MS = 3000;

export function watchDoubt(state: State, task: Task): void {
  state.tasksInDoubt.add(task);
  if (!task.seat || task.status.givenUp) return;
  state.doubts.add(task);
  const atMs = giveUpAtMs(task);
  if (atMs === Infinity) return;
  state.timers.add(Math.max(atMs, state.nowMs + MIN_DELAY_MS), () => {
    if (state.nowMs >= giveUpAtMs(task)) state.doubts.markDue(task);
  });
}

export function watchDoubtsAfresh(state: State, job: Job): void {
  for (const task of job.tasks()) {
    if (!state.doubts.has(task)) continue;
    state.doubts.forget(task);
    watchDoubt(state, task);
  }
}

function giveUpAtMs({ seat, status }: Task): number {
  const delayMs = mayStillRun(status) ? seat?.instance.job.policy.replaceUnreachableAfterMs : 0;
  return status.sinceMs + Math.max(MIN_DELAY_MS, delayMs ?? Infinity);
}

export function replaceTasksInDoubt(state: State): void {
  const { doubts, subscription, nowMs } = state;
  if (doubts.judge(nowMs, (count) => isTooMany(state, count))) {
    const cause = `${doubts.size} tasks are unreachable or unknown to Mesos at once, so they are not being replaced.`;
    const remedy = 'Check the network and --master. If they are really gone, run `paceline recovery confirm`.';
    state.warn('replacements-paused', `${cause} ${remedy}`);
  }
  const startsAtMs = subscription && !state.isHeld && doubts.hasDue ? subscription.sinceMs + RECONCILING_MS : Infinity;
  if (nowMs < startsAtMs) doubts.nextDueAtMs = startsAtMs;
  else for (const task of doubts.take(nowMs)) giveUp(state, task);
}

export function isTooMany({ doubts, settings, subscription, liveTaskCount }: State, count: number): boolean {
  if (count <= settings.confirmAboveShare * (liveTaskCount + doubts.size)) return false;
  if (count > settings.confirmAboveTasks) return true;
  // A master that knows none of our tasks is the wrong one, however few they are.
  const knownCount = subscription?.taskCount ?? 0;
  const isEveryTask = knownCount > 0 && doubts.unconfirmed.size >= knownCount;
  return isEveryTask && [...doubts.unconfirmed].every(({ status }) => status.mesosState === 'TASK_UNKNOWN');
}

function giveUp(state: State, task: Task): void {
  const isCharged = isFailure(task.status);
  setStatus(state, task, { ...task.status, givenUp: true });
  if (isCharged) recordFailure(state, task);
  if (task.seat) reviewInstance(state, task.seat.instance);
}
