// Mesos keeps a time limit with SIGKILL, and a custom executor may not keep it at all. So the scheduler kills the task
// in the usual way, with its grace period, and Mesos' limit is only a backstop for when no scheduler leads.
import { reviewInstance } from '../jobs/instances.js';
import type { Task } from '../model/task.js';
import type { State } from '../state.js';
import { stopTask } from './stopping.js';

export function watchTimeLimit(state: State, { seat, status, taskId }: Task): void {
  const limitMs = seat?.template.outline.timeLimitMs;
  if (limitMs === undefined) return;
  state.timers.add((status.runningSinceMs ?? status.sinceMs) + limitMs, () => {
    const overdue = state.tasks.get(taskId);
    if (!overdue?.seat) return;
    stopTask(state, overdue, 'time-limit');
    reviewInstance(state, overdue.seat.instance);
  });
}
