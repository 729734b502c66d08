// The instances of a service that were preempted, and have had no task since. Their wait counts against no deadline.
import type { Job } from '../jobs/job.js';
import type { WorkloadNeeds } from './needs.js';

export function forgetPlacedAgain({ jobs, tasks }: WorkloadNeeds, job: Job): void {
  const { displaced } = job.record;
  if (!displaced) return;
  const hasTask = (number: number): boolean =>
    tasks
      .of(job)
      .instances.get(number)
      ?.tasks.some(({ isKept, status }) => isKept && status.reached !== 'master') ?? false;
  const left = displaced.filter((number) => job.wants(number) && !hasTask(number));
  if (left.length < displaced.length) jobs.save(job, { displaced: left.length > 0 ? left : undefined });
}
