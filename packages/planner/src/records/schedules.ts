// What is stored of a schedule. It is part of its template's record, so it is committed together with each child.

export interface ScheduleRecord {
  /** Where `every` counts from if the schedule has no `start`. */
  readonly setAtMs: number;
  /** No time up to this one fires. It never goes back, whatever the clock does. */
  readonly lastAtMs: number;
  /** The times up to this one fell into an outage, and fire one at a time. */
  readonly catchesUpToMs?: number | undefined;
  /** The times that pass meanwhile are neither fired nor counted. */
  readonly isSuspended?: boolean | undefined;
  /** The number in the name of the last child that was asked for, and not due at a time. */
  readonly lastNumber: number;
  /** It waits for earlier children to end. */
  readonly waiting?: Firing | undefined;
  readonly totals: Readonly<Record<FiringOutcome, number>>;
  /** Oldest first. */
  readonly past: readonly PastFiring[];
  /** The children of the latest triggers that had an idempotency key, oldest first. */
  readonly triggers?: readonly (readonly [digest: string, child: string])[] | undefined;
}

export interface Firing {
  /** When it was due, or was asked for. */
  readonly atMs: number;
  readonly child: string;
  readonly actor: string;
}

export type FiringOutcome = 'fired' | 'skipped' | 'missed';

export interface PastFiring {
  readonly atMs: number;
  readonly outcome: FiringOutcome;
  /** How many times in a row, from this one on, had this outcome for this reason. */
  readonly count: number;
  readonly child?: string | undefined;
  readonly reason?: string | undefined;
}
