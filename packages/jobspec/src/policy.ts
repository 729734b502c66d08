import { compileConstraint, type Constraint } from './constraints.js';
import type { JobSpec } from './job-spec.js';
import { resolve } from './resolve.js';
import { DEFAULT_START_TIMEOUT_MS } from './schema/gang.js';
import { policyKeys } from './schema/job.js';
import { section, type Resolved } from './schema/key.js';
import { shapeOf } from './schema/shape.js';
import { shareOf } from './share.js';

type Declared = Resolved<typeof policyKeys>;

/** How a job wants to be scheduled, with every default filled in and every duration in milliseconds. */
export interface JobPolicy extends Omit<Declared, 'constraints'> {
  readonly constraints: readonly Constraint[];
  readonly update: UpdatePolicy;
  readonly gang: { readonly startTimeoutMs: number } | undefined;
  /** Its `maxUnavailable` is in instances. A percentage is rounded down. */
  readonly disruption: Declared['disruption'] & { readonly maxUnavailable: number };
}

export type UpdatePolicy = Declared['update'] & {
  /** In instances. At least one of the two limits is above 0. */
  readonly maxSurge: number;
  readonly maxUnavailable: number;
  /** A task that writes to its host surges only onto another one. True unless the job sets `maxSurge`. */
  readonly surgesApart: boolean;
  /** With no other host for such a surge, stop the old task first. True unless the job sets `maxUnavailable` to 0. */
  readonly inPlaceWhenApart: boolean;
  /**
   * With no room for a surge, replace one instance in place. True unless the job sets `maxUnavailable`, and also if
   * that is a percentage which comes to 0 in a job with UNIQUE or MAX_PER.
   */
  readonly inPlaceWhenFull: boolean;
};

const POLICY = shapeOf(section(policyKeys));

/** How the job wants to be scheduled, with its constraints compiled. */
export function policyOf(job: JobSpec): JobPolicy {
  const declared = resolve(job, POLICY, { job }) as Declared;
  const { initialMs, maxMs } = declared.backoff;
  // Only a written `max` cuts `initial` short.
  const cut =
    job.backoff?.max === undefined ? { maxMs: Math.max(initialMs, maxMs) } : { initialMs: Math.min(initialMs, maxMs) };
  const constraints = declared.constraints.map(compileConstraint);
  return Object.assign(declared, {
    constraints,
    gang: declared.gang && { startTimeoutMs: declared.gang.startTimeoutMs ?? DEFAULT_START_TIMEOUT_MS },
    backoff: Object.assign(declared.backoff, cut),
    update: updatePolicyOf(declared.update, job, constraints),
    disruption: Object.assign(declared.disruption, {
      maxUnavailable: Math.floor(shareOf(declared.disruption.maxUnavailable, job.instances)),
    }),
  });
}

/** Differs between two specs if the change restarts tasks although the tasks themselves are the same. */
export function restartKeyOf(job: JobSpec): string {
  return JSON.stringify(resolve(job, POLICY, { job, restartingOnly: true }));
}

function updatePolicyOf(
  declared: Declared['update'],
  { update: written = {}, instances }: JobSpec,
  constraints: readonly Constraint[],
): UpdatePolicy {
  const maxSurge = Math.ceil(shareOf(declared.maxSurge, Math.max(1, instances)));
  const maxUnavailable = Math.floor(shareOf(declared.maxUnavailable, instances));
  const mayStopOne = shareOf(written.maxUnavailable ?? 1, 1) > 0;
  const isLimited = constraints.some(({ kind }) => kind === 'limit');
  return Object.assign(declared, {
    maxSurge,
    // A percentage of a small job can come to 0, and an update must be able to move.
    maxUnavailable: maxSurge + maxUnavailable === 0 ? 1 : maxUnavailable,
    surgesApart: written.maxSurge === undefined,
    inPlaceWhenApart: mayStopOne,
    inPlaceWhenFull: written.maxUnavailable === undefined || (isLimited && mayStopOne && maxUnavailable === 0),
  });
}
