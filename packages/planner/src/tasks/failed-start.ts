import type { FailedStart } from '@paceline/fleet';
import type { Task } from './task.js';

/** Undefined unless the task failed on its agent before it ran. */
export function failedStartOf(task: Task, atMs: number): FailedStart | undefined {
  const { state, reached, reason, message } = task.status;
  if (state !== 'failed' || reached !== 'agent') return undefined;
  const { job, agentId, hostname, taskId } = task;
  return { job, agentId, hostname, taskId, reason, message, atMs };
}
