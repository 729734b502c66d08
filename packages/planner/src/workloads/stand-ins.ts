// A ready task that was scaled away serves on for as long as the instances that stay are too few without it.
import type { Job } from '../jobs/job.js';
import { countUnavailable } from './availability.js';
import { reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';

export function releaseStandIns(needs: WorkloadNeeds, job: Job): void {
  const { controls, tasks, replacements } = needs;
  if (!controls.mayKill || job.isSweeping) return;
  const { standIns, ailingStandIns } = replacements.of(job);
  for (;;) {
    const spare = standIns.size - countUnavailable(needs, job);
    const number = spare < 0 ? undefined : (ailingStandIns.highest ?? (spare > 0 ? standIns.highest : undefined));
    if (number === undefined || !replacements.spend(job)) return;
    const instance = tasks.ensureInstance(job, number);
    for (const task of instance.tasks) tasks.stop(task, 'scaled-down');
    reconcileInstance(needs, instance);
  }
}
