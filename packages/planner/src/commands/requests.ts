// What every request about a job has in common: its conditions, and its idempotency key.
import { createHash } from 'node:crypto';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { Refusal } from '../records/refusal.js';
import type { JobRequest } from './types.js';

export const KEPT_REQUEST_KEYS = 32;

/** It covers what is asked, since a script may give one key, such as its build's id, to a stop and a start. */
export function digestOf({ idempotencyKey }: JobRequest, asked: readonly unknown[]): string | undefined {
  if (idempotencyKey === undefined) return undefined;
  return createHash('shake128', { outputLength: 16 })
    .update(JSON.stringify([idempotencyKey, asked]))
    .digest('base64url');
}

export function isRepeat(job: Job, digest: string | undefined): boolean {
  return digest !== undefined && job.record.requestKeys.includes(digest);
}

/** Also for a request that changed nothing, since its retry might find the job in another state. */
export function rememberRequest({ jobs }: Owners, job: Job, digest: string | undefined): void {
  if (digest !== undefined)
    jobs.save(job, { requestKeys: [...job.record.requestKeys, digest].slice(-KEPT_REQUEST_KEYS) });
}

export function checkEtag({ jobs, tasks }: Owners, name: string, { ifMatch }: JobRequest): void {
  const job = jobs.byName.get(name);
  if (ifMatch === undefined || (job && (ifMatch === '*' || ifMatch === job.etag))) return;
  const change = job
    ? `is now at version ${job.record.version}, set by ${job.target.record.actor}, and is ${tasks.of(job).status}`
    : 'does not exist';
  throw new Refusal('precondition-failed', `Job ${name} ${change}. Read it again, then repeat the change.`);
}
