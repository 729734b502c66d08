// An operator's restart of a service, or of one instance.
import { rangesContain } from '@paceline/core';
import type { Job } from '../jobs/job.js';
import { Refusal } from '../records/refusal.js';
import { reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';
import type { NewVersion } from './versions.js';

/** The version that gives every instance of a service a fresh task. */
export function restartOf(job: Job, actor: string): NewVersion {
  if (!job.isService) {
    const remedy = job.isTemplate
      ? 'Trigger it to run it now.'
      : 'Name one of its instances or, once it has finished, start it to run it again.';
    throw new Refusal('wrong-kind', `Only a service can be restarted, and ${job.name} is a batch job. ${remedy}`);
  }
  // A version's number is never used twice, so no task can have this generation already.
  return { spec: job.spec, generation: job.record.version, cause: 'restart', actor };
}

export function checkInstance({ name, record }: Job, number: number): void {
  if (rangesContain(record.instanceNumbers, number)) return;
  throw new Refusal('instance-not-found', `Job ${name} has no instance ${number}.`);
}

export function checkRestartable(job: Job, number: number): void {
  checkInstance(job, number);
  if (job.record.goal !== 'run') throw new Refusal('not-restartable', `Job ${job.name} is stopped. Start it instead.`);
  if (job.progress.outcomeOf(number) !== 'succeeded') return;
  const remedy = 'It runs again only when the whole job does.';
  throw new Refusal('not-restartable', `Instance ${number} of ${job.name} has succeeded. ${remedy}`);
}

/** For one instance of a service. Its tasks count as outdated until none of them is kept. */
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
