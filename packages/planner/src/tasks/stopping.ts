import type { Task } from '../model/task.js';
import type { StopCause } from '../records.js';
import type { State } from '../state.js';
import { setStatus } from './bookkeeping.js';

/** Decides, for good, that a task must die. Review its instance afterwards. */
export function stopTask(state: State, task: Task, cause: StopCause): void {
  if (task.status.stop) return;
  // It leaves the endpoints now, and load balancers get some time to notice.
  const job = task.seat?.instance.job;
  const delayMs = job?.isService && task.isReady ? job.policy.killDelayMs : 0;
  setStatus(state, task, { ...task.status, stop: { cause, killAtMs: state.nowMs + delayMs } });
  scheduleKill(state, task);
}

/** A KILL that overtook its ACCEPT would be forgotten, so it waits until that call is settled. */
export function scheduleKill(state: State, task: Task): void {
  const { stop } = task.status;
  const isLaunchSettled = task.isStored && (!task.launch || task.launch.phase === 'answered');
  if (stop && task.fate === 'live' && isLaunchSettled) state.kills.kill(task, stop.killAtMs);
}
