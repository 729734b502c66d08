// What every request about a job has in common: finding it, its conditions, and its idempotency key.
import { createHash } from 'node:crypto';
import type { JobSpec } from '@paceline/jobspec';
import { Refusal, type JobRequest } from '../commands.js';
import type { Job } from '../model/job.js';
import type { State } from '../state.js';

const KEPT_REQUEST_KEYS = 32;

export function jobNamed(state: State, name: string): Job {
  const job = state.jobs.get(name);
  if (!job) throw new Refusal('job-not-found', `No job is named "${name}". \`paceline jobs\` lists them.`);
  return job;
}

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
export function rememberRequest(state: State, job: Job, digest: string | undefined): void {
  if (digest === undefined) return;
  job.record = { ...job.record, requestKeys: [...job.record.requestKeys, digest].slice(-KEPT_REQUEST_KEYS) };
  state.outbox.changedJobs.add(job);
}

export function checkEtag(name: string, job: Job | undefined, { ifMatch }: JobRequest): void {
  if (ifMatch === undefined || (job && (ifMatch === '*' || ifMatch === job.etag))) return;
  const change = job
    ? `is now at version ${job.record.version}, set by ${job.target.record.actor}, and is ${job.status}`
    : 'does not exist';
  throw new Refusal('precondition-failed', `Job ${name} ${change}. Read it again, then repeat the change.`);
}

export function checkNotDeleting(job: Job): void {
  if (job.record.goal !== 'delete') return;
  throw new Refusal('job-deleting', `Job ${job.name} is being deleted. Wait until its tasks have ended.`);
}

export function checkKind(job: Job, spec: JobSpec): void {
  if (spec.kind === job.spec.kind) return;
  const remedy = 'Delete it first, or choose another name.';
  throw new Refusal('wrong-kind', `Job ${job.name} is of kind ${job.spec.kind}, which cannot change. ${remedy}`);
}

export function checkRole({ settings: { roles } }: State, role: string | undefined): void {
  if (role === undefined || roles.includes(role)) return;
  const remedy = `Use one of its roles (${roles.join(', ')}), or start it with --role ${role}.`;
  throw new Refusal('unknown-role', `The scheduler gets no offers for the role "${role}". ${remedy}`);
}
