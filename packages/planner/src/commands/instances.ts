// What users can do to one instance of a job.
import { rangesContain } from '@paceline/core';
import { parseTaskId } from '@paceline/taskbuilder';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { Refusal } from '../records/refusal.js';
import { beginRestart } from '../workloads/restarts.js';
import { beginStartup } from '../workloads/startups.js';
import type { KillRequest } from './types.js';

function checkInstance({ name, record }: Job, number: number): void {
  if (rangesContain(record.instanceNumbers, number)) return;
  throw new Refusal('instance-not-found', `Job ${name} has no instance ${number}.`);
}

export function restartInstance(owners: Owners, job: Job, number: number): void {
  const { context, jobs, tasks, backoffs, sweeps } = owners;
  checkInstance(job, number);
  const outcome = job.progress.outcomeOf(number);
  if (job.record.goal !== 'run') throw new Refusal('not-restartable', `Job ${job.name} is stopped. Start it instead.`);
  if (outcome === 'succeeded') {
    const remedy = 'It runs again only when the whole job does.';
    throw new Refusal('not-restartable', `Instance ${number} of ${job.name} has succeeded. ${remedy}`);
  }
  backoffs.forget(job, number);
  // Only the time of the job's last update moves, as with any other change that ends a back-off.
  jobs.update(job, {});
  if (job.kind === 'service') {
    beginRestart(owners, job, number);
    beginStartup(owners, job);
  } else if (outcome === 'failed') {
    jobs.forgetFailures(job, number);
    context.step.notices.push({ type: 'rerun-unfinished', job: job.name });
    sweeps.rederive(job, number);
  } else {
    const instance = tasks.of(job).instances.get(number);
    for (const task of instance?.tasks ?? []) tasks.stop(task, 'restarted');
    tasks.markDirty(instance);
  }
}

/** A service's instance gets a new task at once. For a batch job's, the kill is a failure like any other. */
export function killTasks(owners: Owners, job: Job, { instance, taskId }: KillRequest): void {
  const number = instance ?? parseTaskId(taskId ?? '')?.instance ?? -1;
  const all = owners.tasks.of(job).instances.get(number)?.tasks ?? [];
  const meant = taskId === undefined ? all : all.filter((task) => task.taskId === taskId);
  if (meant.length === 0) {
    if (taskId === undefined) checkInstance(job, number);
    const what = taskId === undefined ? `for instance ${number}` : `with the id "${taskId}"`;
    throw new Refusal('task-not-found', `Job ${job.name} has no live task ${what}.`);
  }
  for (const task of meant) owners.tasks.stop(task, 'killed');
  beginStartup(owners, job);
}
