import { isCheckedByMesos } from '@paceline/taskbuilder';
import { countedDoing } from '@paceline/text';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Task } from '../tasks/task.js';

/** Tasks that run, and are kept out of the endpoints by their readiness check. */
function unreadyTasksOf(ofJob: JobTasks): Task[] {
  const { counts, instances, job, presentByTemplate, presentCount } = ofJob;
  const mayBeChecked = job.isService || [...presentByTemplate.keys()].some(({ outline }) => outline.readiness);
  if (!mayBeChecked || counts.ready === presentCount) return [];
  const unready: Task[] = [];
  for (const task of instances.tasks()) {
    const { state, readiness } = task.status;
    if (state === 'running' && task.isKept && readiness && readiness.state !== 'passing') unready.push(task);
  }
  return unready;
}

export function readinessReasons(ofJob: JobTasks): string[] {
  const unready = unreadyTasksOf(ofJob);
  const task = unready.find(({ status }) => status.readiness?.fault) ?? unready[0];
  if (!task?.assignment) return [];
  const count = `${countedDoing(unready.length, 'task', 'runs', 'run')} without passing the readiness check.`;
  const fault = task.status.readiness?.fault;
  const isProbed = !isCheckedByMesos(task.assignment.template.outline);
  const who = isProbed ? "The scheduler's probe" : 'The check';
  const finding = `${who} of ${task.taskId} on ${task.hostname} ${fault ? `last got ${fault}` : 'has had no result yet'}.`;
  const remedy =
    isProbed && fault?.startsWith('no ') ? " The scheduler must be able to reach the task's host port." : '';
  return [`${count} ${finding}${remedy} Such a task is left running, and is not in the endpoints.`];
}
