// When the master loses sight of every task of a service, they most likely still serve. An empty list of endpoints
// would be a certain outage, so each address stays until its instance has a ready task again.
import type { Job } from '../jobs/job.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Task } from '../tasks/task.js';
import type { WorkloadNeeds } from './needs.js';

export function reviewKeptAddresses({ jobs, tasks }: WorkloadNeeds, job: Job): void {
  const { lostSightOf, counts } = tasks.of(job);
  let upToMs = lostSightOf.size === 0 ? undefined : job.record.keepsAddressesUpToMs;
  if (counts.ready === 0) for (const { status } of lostSightOf) upToMs = Math.max(upToMs ?? 0, status.sinceMs);
  if (upToMs !== job.record.keepsAddressesUpToMs) jobs.save(job, { keepsAddressesUpToMs: upToMs });
}

export function tasksWithKeptAddresses({ job, lostSightOf, instances }: JobTasks): Task[] {
  const { keepsAddressesUpToMs: upToMs, goal } = job.record;
  if (upToMs === undefined || goal !== 'run') return [];
  return [...lostSightOf].filter(
    ({ status, instance }) => status.sinceMs <= upToMs && !instances.get(instance)?.isReady,
  );
}
