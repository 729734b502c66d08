import { compileConstraint } from './constraints.js';
import type { JobSpec } from './job-spec.js';
import type { JobPolicy, UpdatePolicy } from './policy-types.js';
import { shareOf } from './share.js';
import { durationMs } from './units.js';

export const DEFAULT_MIN_READY = '1s';
export const DEFAULT_DEADLINE = '10m';
const DEFAULT_MAX_BACKOFF_MS = 300_000;

/** How the job wants to be scheduled, with its constraints compiled. */
export function policyOf(spec: JobSpec): JobPolicy {
  const isService = spec.kind === 'service';
  // An unreachable task may still be running, and work without retries has not been said to be safe to repeat.
  const { backoff = {}, replaceUnreachableAfter = isService || spec.retries ? '30s' : 'never' } = spec;
  const initialMs = durationMs(backoff.initial ?? '1s');
  const maxMs = backoff.max === undefined ? Math.max(initialMs, DEFAULT_MAX_BACKOFF_MS) : durationMs(backoff.max);
  return {
    priority: spec.priority ?? 0,
    role: spec.role,
    placement: spec.placement ?? (isService ? 'spread' : 'pack'),
    constraints: (spec.constraints ?? []).map(compileConstraint),
    retries: spec.retries ?? 0,
    backoff: { initialMs: Math.min(initialMs, maxMs), factor: backoff.factor ?? 2, maxMs },
    update: updatePolicyOf(spec),
    replaceUnreachableAfterMs: replaceUnreachableAfter === 'never' ? Infinity : durationMs(replaceUnreachableAfter),
    killDelayMs: durationMs(spec.killDelay ?? (isService && spec.ports?.length ? '2s' : '0s')),
  };
}

function updatePolicyOf({ update = {}, instances }: JobSpec): UpdatePolicy {
  const maxSurge = Math.ceil(shareOf(update.maxSurge ?? 1, Math.max(1, instances)));
  const maxUnavailable = Math.floor(shareOf(update.maxUnavailable ?? 0, instances));
  return {
    maxSurge,
    // A percentage of a small job can come to 0, and an update must be able to move.
    maxUnavailable: maxSurge + maxUnavailable === 0 ? 1 : maxUnavailable,
    surgesApart: update.maxSurge === undefined,
    inPlaceWhenApart: shareOf(update.maxUnavailable ?? 1, 1) > 0,
    inPlaceWhenFull: update.maxUnavailable === undefined,
    minReadyMs: durationMs(update.minReady ?? DEFAULT_MIN_READY),
    deadlineMs: durationMs(update.deadline ?? DEFAULT_DEADLINE),
    maxFailures: update.maxFailures ?? 3,
    autoRollback: update.autoRollback ?? true,
  };
}
