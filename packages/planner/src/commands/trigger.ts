// Fires a template at a user's request.
import type { Triggered } from '@paceline/api';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { Refusal } from '../records/refusal.js';
import { checkNotDeleting } from '../workloads/submission.js';
import { checkEtag, digestOf, KEPT_REQUEST_KEYS } from './requests.js';
import type { JobRequest } from './types.js';

export function triggerJob(owners: Owners, job: Job, request: JobRequest): Triggered {
  const digest = digestOf(request, ['trigger']);
  const triggers = job.record.schedule?.triggers ?? [];
  let child = triggers.find(([known]) => known === digest)?.[1];
  if (child === undefined) {
    request.checkAllowed?.();
    checkEtag(owners, job.name, request);
    checkTriggerable(owners, job);
    ({ child } = owners.schedules.request(job, request.actor));
    if (digest !== undefined)
      owners.schedules.save(job, { triggers: [...triggers, [digest, child] as const].slice(-KEPT_REQUEST_KEYS) });
  }
  return { job: job.name, child, queued: job.record.schedule?.waiting?.child === child };
}

function checkTriggerable({ controls, schedules }: Owners, job: Job): void {
  const { name, record, spec, policy } = job;
  checkNotDeleting(job);
  if (!policy.schedule) {
    const remedy = record.parent ? `Trigger ${record.parent.name} instead.` : 'Start it instead, or give it one.';
    throw new Refusal('wrong-kind', `Job ${name} has no schedule. ${remedy}`);
  }
  const refusal = (text: string): Refusal => new Refusal('not-triggerable', text);
  if (record.goal !== 'run') throw refusal(`Job ${name} is stopped. Start it first.`);
  if (spec.instances === 0) throw refusal(`Job ${name} has 0 instances. Scale it up first.`);
  if (controls.isHeld) throw refusal('The store was restored or proved old. Confirm the recovery first.');
  const admission = schedules.admission(job);
  if (admission.outcome !== 'skipped') return;
  const remedy = `Try again later, or stop a child. Its overlap is "${policy.schedule.overlap}".`;
  throw refusal(`Job ${name} did not fire, because ${admission.reason}. ${remedy}`);
}
