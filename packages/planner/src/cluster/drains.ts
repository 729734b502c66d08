// The terms on which a host is drained.
import type { DrainRecord, HostRecord } from '../records/stored.js';

/** What is left out stays as an earlier drain of the host set it. */
export interface DrainTerms {
  /** From now. Infinity takes the deadline away. */
  readonly deadlineMs?: number | undefined;
  /** An empty one takes the reason away. */
  readonly reason?: string | undefined;
  readonly actor?: string | undefined;
}

export function drainUnder({ drain }: HostRecord, terms: DrainTerms, nowMs: number): DrainRecord {
  const { deadlineMs: lengthMs, reason = drain?.reason, actor } = terms;
  const deadline = lengthMs === undefined ? drain?.deadline : { atMs: nowMs + lengthMs, lengthMs };
  return {
    sinceMs: drain?.sinceMs ?? nowMs,
    actor,
    reason: reason === '' ? undefined : reason,
    deadline: lengthMs === Infinity ? undefined : deadline,
  };
}

export function deadlineAtMsOf(host: HostRecord | undefined): number {
  return host?.drain?.deadline?.atMs ?? Infinity;
}

/** The last leader's clock may have been ahead, and a deadline must not be further off than it was set. */
export function pulledBack(drain: DrainRecord, nowMs: number): DrainRecord {
  const { sinceMs, deadline } = drain;
  if (sinceMs <= nowMs && (!deadline || deadline.atMs <= nowMs + deadline.lengthMs)) return drain;
  return {
    ...drain,
    sinceMs: Math.min(sinceMs, nowMs),
    deadline: deadline && { ...deadline, atMs: Math.min(deadline.atMs, nowMs + deadline.lengthMs) },
  };
}
