// What users can do to one instance of a job.
import { parseMemberId, parseTaskId } from '@paceline/taskbuilder';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { Refusal } from '../records/refusal.js';
import type { Task } from '../tasks/task.js';
import { beginRestart, checkInstance, checkRestartable } from '../workloads/restarts.js';
import { beginStartup } from '../workloads/startups.js';
import type { KillRequest } from './types.js';

export function restartInstance(owners: Owners, job: Job, number: number): void {
  const { context, jobs, tasks, backoffs, sweeps } = owners;
  checkRestartable(job, number);
  backoffs.forget(job, number);
  // Only the time of the job's last update moves, as with any other change that ends a back-off.
  jobs.update(job, {});
  if (job.isService) {
    beginRestart(owners, job, number);
    beginStartup(owners, job);
  } else if (job.progress.outcomeOf(number) === 'failed') {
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
export function killTasks(owners: Owners, job: Job, request: KillRequest): void {
  const meant = tasksMeant(owners, job, request);
  if (meant.length === 0) {
    const { instance: number = -1, taskId } = request;
    if (taskId === undefined) checkInstance(job, number);
    const what = taskId === undefined ? `for instance ${number}` : `with the id "${taskId}"`;
    throw new Refusal('task-not-found', `Job ${job.name} has no live task ${what}.`);
  }
  for (const task of meant) owners.tasks.stop(task, 'killed');
  beginStartup(owners, job);
}

export function tasksMeant({ tasks }: Owners, job: Job, { instance, taskId }: KillRequest): readonly Task[] {
  // A sidecar ends only with its whole group.
  const mainId = parseMemberId(taskId ?? '').taskId;
  const number = instance ?? parseTaskId(mainId)?.instance ?? -1;
  const all = tasks.of(job).instances.get(number)?.tasks ?? [];
  return taskId === undefined ? all : all.filter((task) => task.taskId === mainId);
}
