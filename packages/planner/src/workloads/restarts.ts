// An operator's restart of one instance of a service. Its tasks count as outdated until none of them is kept.
import type { Job } from '../jobs/job.js';
import { reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';

export function beginRestart(needs: WorkloadNeeds, job: Job, number: number): void {
  const { context, jobs, tasks } = needs;
  jobs.save(job, { restartsBelowRun: { ...job.record.restartsBelowRun, [number]: context.runs.next() } });
  reconcileInstance(needs, tasks.ensureInstance(job, number), false);
}

export function endRestarts(needs: WorkloadNeeds, job: Job): void {
  const { jobs, tasks } = needs;
  if (!job.record.restartsBelowRun) return;
  const all = Object.entries(job.record.restartsBelowRun);
  const isOpen = ([number, belowRun]: [string, number]): boolean =>
    tasks
      .of(job)
      .instances.get(Number(number))
      ?.tasks.some(({ isKept, run }) => isKept && run < belowRun) ?? false;
  const ended = all.filter((restart) => !isOpen(restart));
  if (ended.length === 0) return;
  jobs.save(job, { restartsBelowRun: ended.length < all.length ? Object.fromEntries(all.filter(isOpen)) : undefined });
  for (const [number] of ended) reconcileInstance(needs, tasks.ensureInstance(job, Number(number)));
}
