// What a trace keeps of a job. Fields are picked one by one, so that a new field of a job stays out.
import { isDeepStrictEqual } from 'node:util';
import { policyOf, taskSpecOf, taskOutlineOf, type JobSpec } from '@paceline/jobspec';
import { asOneTask } from '@paceline/taskbuilder';
import type { JobShape } from '@paceline/trace';

export function shapeOf(spec: JobSpec, instances: number, revision: number): JobShape {
  const { backoff, update, killDelayMs, replaceUnreachableAfterMs } = policyOf(spec);
  // JSON has no Infinity.
  const unreachableMs = replaceUnreachableAfterMs === Infinity ? 'never' : replaceUnreachableAfterMs;
  return {
    name: spec.name,
    kind: spec.kind === 'batch' ? 'batch' : 'service',
    instances,
    resources: asOneTask(taskOutlineOf(spec)).resources,
    ports: asOneTask(taskOutlineOf(spec)).ports?.map(({ port = 0 }) => port),
    constraints: spec.constraints?.map((parts) => parts.filter((part) => part !== undefined)),
    priority: spec.priority,
    placement: spec.placement,
    retries: spec.retries,
    backoff: spec.backoff && backoff,
    update: spec.update && {
      maxSurge: update.maxSurge,
      maxUnavailable: update.inPlaceWhenFull ? undefined : update.maxUnavailable,
      minReadyMs: update.minReadyMs,
    },
    killDelayMs: spec.killDelay === undefined ? undefined : killDelayMs,
    replaceUnreachableAfterMs: spec.replaceUnreachableAfter === undefined ? undefined : unreachableMs,
    revision: revision || undefined,
  };
}

/** The trace gets only a count of such changes: even a hash of a command could give a short secret away. */
export function tasksDiffer(a: JobSpec, b: JobSpec): boolean {
  return !isDeepStrictEqual([taskSpecOf(a), a.overrides, a.role], [taskSpecOf(b), b.overrides, b.role]);
}
