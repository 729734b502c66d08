// Resuming the stream of events.
import { durationMs } from '@paceline/jobspec/units';

/** A name that is new for each term of leadership, and a number that rises within the term. */
export const EVENT_ID = /^([\da-f]{12})-(\d{1,15})$/;

/** Starts a comment that repeats an `id` line without data, which not every parser of streams reports. */
export const ID_COMMENT = 'id ';

export const A_START = 'a duration such as 10m, or a time with its zone such as 2026-05-01T12:00:00Z';

const TIME = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/i;

/** The moment that a `since` means, or NaN. */
export function startMsOf(since: string, nowMs: number): number {
  const day = TIME.exec(since)?.[1];
  if (day === undefined) return nowMs - durationMs(since);
  // `Date` would take 30 February for a day in March.
  return new Date(day).getUTCDate() === Number(day.slice(-2)) ? Date.parse(since) : NaN;
}
