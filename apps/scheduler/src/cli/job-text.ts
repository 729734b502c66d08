// Jobs and tasks in words.
import {
  ago,
  causeOf,
  firingTimeText,
  readinessText,
  remarkOn,
  sharesOf,
  type FailureView,
  type JobSummary,
  type RolloutView,
  type TaskView,
} from '@paceline/api';
import { counted } from '@paceline/text';
import { table } from './format.js';

/** Such as "2/3 ready, 1 pending". */
export function progressText(job: JobSummary): string {
  if (job.status === 'scheduled')
    return `${job.instances} in each child${job.nextFiringAt ? `, next ${firingTimeText(job.nextFiringAt)}` : ''}`;
  const [[goal, reached], ...others] = sharesOf(job);
  const present = others.flatMap(([state, count]) => (count > 0 ? [`${count} ${state}`] : []));
  return [`${reached}/${job.instances} ${goal}`, ...present].join(', ');
}

export function rolloutText({ kind, state, fromVersion, outdated, failures, reason }: RolloutView): string {
  const parts = [`${kind} from version ${fromVersion}`, state];
  if (outdated > 0) parts.push(`${outdated} outdated`);
  if (failures > 0) parts.push(counted(failures, 'failure'));
  return parts.join(', ') + (reason === undefined ? '' : `: ${reason}`);
}

export function failureText(failure: FailureView): string {
  return `${failure.taskId} on ${failure.hostname}: ${causeOf(failure)}`;
}

function sidecarsText({ sidecars }: TaskView): string | undefined {
  return sidecars?.map(({ name, state, health }) => `${name} ${health === 'unhealthy' ? health : state}`).join(', ');
}

export function taskTable(tasks: readonly TaskView[]): string[] {
  return table(tasks, [
    ['TASK', (task) => task.taskId],
    ['INSTANCE', (task) => task.instance],
    ['VERSION', (task) => task.version || 'unknown'],
    ['STATE', (task) => task.state],
    ['HEALTH', (task) => (task.ended || task.health === 'unknown' ? undefined : task.health)],
    ...(tasks.some(({ readiness }) => readiness) ? [['READINESS', readinessText] as const] : []),
    ...(tasks.some(({ sidecars }) => sidecars) ? [['SIDECARS', sidecarsText] as const] : []),
    ['HOST', (task) => task.hostname],
    ['PORTS', (task) => task.ports.join(',')],
    ['SINCE', (task) => ago(task.since)],
    ['MESSAGE', remarkOn],
  ]);
}
