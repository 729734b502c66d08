import type { VolumeRecord } from '../records/volumes.js';
import type { JobTable } from '../jobs/job-table.js';
import type { TaskTable } from '../tasks/task-table.js';
import type { Task } from '../tasks/task.js';
import type { VolumeTable } from './volume-table.js';

interface Needs {
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
  readonly volumes: VolumeTable;
}

/** The tasks that have the volume or may have it, those that were given up or have lost their job included. */
export function usersOf({ jobs, tasks, volumes }: Needs, record: VolumeRecord): Task[] {
  const job = jobs.byName.get(record.job);
  const own = (job && tasks.of(job).instances.get(record.instance)?.tasks) ?? [];
  const all = new Set([...own, ...tasks.inDoubt]);
  const current = job && volumes.homesOf(job).get(record.instance)?.keptOf([record])[0]?.record;
  return [...all].filter((task) => {
    if (task.job !== record.job || task.instance !== record.instance) return false;
    if (task.agentId !== record.agentId && task.hostname !== record.hostname) return false;
    // Which volumes an adopted task has is not known.
    if (!task.assignment || task.isOfUnknownVersion) return true;
    const isOfSuccessor = current && current.id !== record.id && task.launchedAtMs >= (current.createdAtMs ?? 0);
    return !isOfSuccessor && task.assignment.template.volumes.some(({ name }) => name === record.name);
  });
}
