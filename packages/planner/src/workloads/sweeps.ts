// Derives a job's pending instances and counts afresh, after its version, goal or execution changed.
import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import { runToEnd, type Sliced } from '../records/slices.js';
import { reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';

export function sweepJob(needs: WorkloadNeeds, job: Job): void {
  runToEnd(sweepJobInSlices(needs, job));
}

export function* sweepJobInSlices(needs: WorkloadNeeds, job: Job): Sliced {
  const { jobs, tasks, placement } = needs;
  const ofJob = tasks.of(job);
  placement.work.clear(job);
  for (const task of ofJob.tasks()) {
    if (task.isOutdatedIn(job)) tasks.recountTask(task);
    yield;
  }
  const constraints = placement.work.resetConstraints(job);
  for (const task of ofJob.tasks()) {
    constraints.count(task, 0, task.countedAs);
    yield;
  }
  const open = new InstanceSet(jobs.countOutcomes(job));
  for (const number of ofJob.instances.keys()) open.delete(number);
  if (job.record.goal === 'run') placement.work.addAll(job, open.toRanges());
  ofJob.endpointsRevision++;
  for (const instance of ofJob.instances.values()) {
    reconcileInstance(needs, instance);
    yield;
  }
  jobs.markDirty(job);
  yield;
}
