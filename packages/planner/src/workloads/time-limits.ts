// Mesos keeps a time limit with SIGKILL, and a custom executor may not keep it at all. So the scheduler kills the task
// in the usual way, with its grace period, and Mesos' limit is only a backstop for when no scheduler leads.
import type { Context } from '../records/context.js';
import type { Task } from '../tasks/task.js';

/** Call once the task runs. */
export function watchTimeLimit({ timers }: Context, task: Task): void {
  const limitMs = task.assignment?.template.outline.timeLimitMs;
  if (limitMs === undefined) return;
  const { taskId, status } = task;
  timers.set({ kind: 'time-limit', taskId }, (status.runningSinceMs ?? status.sinceMs) + limitMs);
}
