// Carries out what a workload intends for one instance.
import type { Template } from '../jobs/template.js';
import type { Instance } from '../tasks/instance.js';
import { WORKLOADS } from './kinds.js';
import type { WorkloadNeeds } from './needs.js';

/** Doing it again changes nothing. */
export function reconcileInstance(needs: WorkloadNeeds, instance: Instance): void {
  const { context, controls, jobs, tasks, placement, backoffs, replacements } = needs;
  const { job, number } = instance;
  const { nowMs } = context;
  if (tasks.of(job).instances.get(number) !== instance) return;
  const backoff = backoffs.of(job).get(number);
  const notBeforeMs = backoff?.notBeforeMs ?? 0;

  let template: Template | undefined;
  let isSurging = false;
  for (const intent of WORKLOADS[job.kind].reconcile({ job, instance, controls, notBeforeMs, nowMs })) {
    if (intent.kind === 'stop') tasks.stop(intent.task, intent.cause);
    else if (intent.kind === 'start') template = intent.template;
    else if (intent.kind === 'surge') isSurging = true;
  }
  tasks.setSurging(instance, isSurging);
  tasks.recountInstance(instance);
  placement.work.setPending(job, number, template);
  if (job.kind === 'service') replacements.file(instance, notBeforeMs);

  const hasBackoff = backoff !== undefined && (backoff.failuresInARow > 0 || nowMs < notBeforeMs) && job.wants(number);
  if (instance.tasks.length === 0 && !hasBackoff) {
    tasks.forgetInstance(instance);
    if (backoff) backoffs.forget(instance);
  }
  jobs.markDirty(job);
}
