// Jobs and tasks in words.
import { counted } from '@paceline/text';
import type { FailureView, JobSummary, RolloutView, TaskView } from '../server/api/schemas/index.js';
import { ago, table } from './format.js';

/** Such as "2/3 ready, 1 pending". */
export function progressText({ kind, counts, instances }: JobSummary): string {
  const { pending, starting, running, ready, stopping, unreachable, succeeded, failed } = counts;
  const goal = kind === 'batch' ? `${succeeded}/${instances} succeeded` : `${ready}/${instances} ready`;
  const others = {
    ...(kind === 'batch' ? { running } : { 'not ready': running - ready }),
    ...{ starting, pending, stopping, unreachable, failed },
  };
  return [goal, ...Object.entries(others).flatMap(([name, count]) => (count > 0 ? [`${count} ${name}`] : []))].join(
    ', ',
  );
}

export function rolloutText({ kind, state, fromVersion, outdated, failures, reason }: RolloutView): string {
  const parts = [`${kind} from version ${fromVersion}`, state];
  if (outdated > 0) parts.push(`${outdated} outdated`);
  if (failures > 0) parts.push(counted(failures, 'failure'));
  return parts.join(', ') + (reason === undefined ? '' : `: ${reason}`);
}

export function failureText({ taskId, hostname, message, reason }: FailureView): string {
  return `${taskId} on ${hostname}: ${message ?? reason ?? 'no reason given'}`;
}

/** What Mesos says of a running task is only that it was checked or reconciled. */
export function remark({
  state,
  message,
  reason,
}: Partial<Pick<TaskView, 'state' | 'message' | 'reason'>>): string | undefined {
  return state === 'running' ? undefined : (message ?? reason);
}

export function taskTable(tasks: readonly TaskView[]): string[] {
  return table(tasks, [
    ['TASK', (task) => task.taskId],
    ['INSTANCE', (task) => task.instance],
    ['VERSION', (task) => task.version || 'unknown'],
    ['STATE', (task) => task.state],
    ['HEALTH', (task) => (task.ended || task.health === 'unknown' ? undefined : task.health)],
    ['HOST', (task) => task.hostname],
    ['PORTS', (task) => task.ports.join(',')],
    ['SINCE', (task) => ago(task.since)],
    ['MESSAGE', (task) => task.stopCause ?? remark(task)],
  ]);
}
