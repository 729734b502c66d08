import type { FailedStart } from '@paceline/fleet';
import { messageOf } from './causes.js';
import type { Task } from './task.js';

/** Undefined unless the task failed on its agent before it ran. */
export function failedStartOf(task: Task, atMs: number): FailedStart | undefined {
  const { status } = task;
  if (status.state !== 'failed' || status.reached !== 'agent') return undefined;
  const { job, agentId, hostname, taskId } = task;
  return { job, agentId, hostname, taskId, reason: status.reason, message: messageOf(status), atMs };
}
