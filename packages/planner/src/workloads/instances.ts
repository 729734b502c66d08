// Carries out what a workload intends for one instance.
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import type { Instance } from '../tasks/instance.js';
import type { Task } from '../tasks/task.js';
import { withoutInstance } from './held-back.js';
import { workloadOf } from './kinds.js';
import type { WorkloadNeeds } from './needs.js';

/** Doing it again changes nothing. With `wantsSurge`, a service's instance starts or ceases to surge. */
export function reconcileInstance(needs: WorkloadNeeds, instance: Instance, wantsSurge = instance.isSurging): void {
  const { context, controls, jobs, tasks, placement, backoffs, replacements } = needs;
  const { job, number } = instance;
  const { nowMs } = context;
  const backoff = backoffs.review(instance);
  const notBeforeMs = backoff?.notBeforeMs ?? 0;
  const mayStandIn = job.isService && !job.isOpen(number) && replacements.of(job).mayStandIn(job, number);
  const situation = { job, instance, wantsSurge, mayStandIn, controls, notBeforeMs, nowMs };

  let template: Template | undefined;
  let isSurging = false;
  for (const intent of workloadOf(job).reconcile(situation)) {
    if (intent.kind === 'stop') tasks.stop(intent.task, intent.cause, true);
    else if (intent.kind === 'start') template = intent.template;
    else if (intent.kind === 'surge') isSurging = true;
    else if (intent.kind === 'move') jobs.save(job, { heldBack: withoutInstance(job, number) });
  }
  tasks.noteReconciled(instance, isSurging);
  placement.work.setPending(job, number, template);
  if (job.isService) replacements.file(instance, notBeforeMs);

  // One that is held back is counted even without a task, so the next sweep must find it.
  if (instance.tasks.length === 0 && !(backoff && job.wants(number)) && !job.isHeldBack(number)) {
    tasks.forgetInstance(instance);
    if (backoff) backoffs.forget(job, number);
  }
  jobs.markDirty(job);
}

/**
 * The same for a task that stands alone, if its workload intends nothing for it. It then needs no `Instance`, which
 * spares a takeover a third of its objects. Otherwise this returns false, and has changed nothing.
 */
export function reconcileAlone(needs: WorkloadNeeds, job: Job, task: Task): boolean {
  const { context, controls, jobs, tasks, placement, replacements } = needs;
  const instance = { job, number: task.instance, tasks: [task], isSurging: false };
  const situation = { job, instance, wantsSurge: false, controls, notBeforeMs: 0, nowMs: context.nowMs };
  if (!job.isOpen(instance.number) || workloadOf(job).reconcile(situation).length > 0) return false;
  tasks.recountAlone(task);
  placement.work.setPending(job, instance.number, undefined);
  if (job.isService) replacements.file(instance, 0);
  jobs.markDirty(job);
  return true;
}

export function reconcileDirty(needs: WorkloadNeeds): void {
  needs.tasks.drainDirty((instance) => reconcileInstance(needs, instance));
}

/** Call before judging news of a task, so that it means the same whether or not a sweep has reached the task. */
export function catchUp(needs: WorkloadNeeds, task: Task): void {
  const instance = task.assignment?.job.isSweeping ? needs.tasks.instanceOf(task) : undefined;
  if (instance) reconcileInstance(needs, instance);
}
