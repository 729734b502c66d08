// Whether a task like this one is known to be able to start. Nothing is stored for it, so after a takeover it goes by
// the tasks that run, the versions that were available, and the instances that have succeeded.
import type { Version } from '../jobs/version.js';
import type { Task } from '../tasks/task.js';
import { resultOf } from './results.js';

/** Call once the task runs. */
export function noteStarted({ assignment, instance }: Task): void {
  if (assignment) assignment.version.templateFor(instance).hasStarted = true;
}

export function hasStartedBefore({ assignment, instance }: Task): boolean {
  if (!assignment) return false;
  const { job, version, template } = assignment;
  const hasOneTask = job.record.taskVersion === undefined && version.overridden.size === 0;
  if (hasOneTask && job.outcomes.succeeded > 0) return true;
  const showsIt = (other: Version): boolean =>
    other.hashFor(instance) === template.hash &&
    (resultOf(job, other) === 'available' || other.templateFor(instance).hasStarted);
  return [...job.versions.values()].some(showsIt);
}
