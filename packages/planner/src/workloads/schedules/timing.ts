// Which of a schedule's times fire, and which are missed. It changes nothing.
import type { Calendar, SchedulePolicy } from '@paceline/jobspec';
import type { PastFiring, ScheduleRecord } from '../../records/schedules.js';

/** A leader that is this late with a time has had no outage, however short the deadline is. */
const LATENESS_MS = 10_000;

export interface Clocks {
  readonly nowMs: number;
  readonly termStartedAtMs: number;
  /** When a restore was last confirmed. */
  readonly confirmedAtMs: number;
}

export interface Timing extends Pick<ScheduleRecord, 'lastAtMs' | 'catchesUpToMs'> {
  readonly missed: readonly PastFiring[];
  /** The first of the times after `lastAtMs`, if it has come. */
  readonly dueAtMs: number | undefined;
}

export const RESTORED = 'it was due before a restore was confirmed';

export function missedIn(calendar: Calendar, fromMs: number, toMs: number, reason: string): PastFiring[] {
  const atMs = calendar.after(fromMs);
  return atMs > toMs ? [] : [{ atMs, outcome: 'missed', count: calendar.count(fromMs, toMs), reason }];
}

export function timingOf(calendar: Calendar, policy: SchedulePolicy, record: ScheduleRecord, clocks: Clocks): Timing {
  const { nowMs, termStartedAtMs, confirmedAtMs } = clocks;
  let { lastAtMs, catchesUpToMs } = record;
  let firstMs = calendar.after(lastAtMs);
  const missed: PastFiring[] = [];
  const missUpTo = (toMs: number, reason: string): void => {
    if (firstMs > toMs) return;
    missed.push(...missedIn(calendar, lastAtMs, toMs, reason));
    [lastAtMs, firstMs] = [toMs, calendar.after(toMs)];
  };
  missUpTo(Math.min(confirmedAtMs, nowMs), RESTORED);
  const oldestMs = Math.min(nowMs - policy.deadlineMs, Math.max(termStartedAtMs, nowMs - LATENESS_MS));
  missUpTo(oldestMs - 1, 'its deadline had passed');
  if (firstMs > nowMs) return { missed, lastAtMs, catchesUpToMs: undefined, dueAtMs: undefined };

  const areSeveralDue = calendar.after(firstMs) <= nowMs;
  if (policy.catchUp === 'latest') {
    if (areSeveralDue) missUpTo(latestTime(calendar, firstMs, nowMs) - 1, 'a later time was due as well');
    catchesUpToMs = undefined;
  } else if (firstMs < termStartedAtMs) catchesUpToMs = Math.max(catchesUpToMs ?? 0, termStartedAtMs);
  else if (areSeveralDue) catchesUpToMs ??= nowMs;
  return { missed, lastAtMs, catchesUpToMs, dueAtMs: firstMs };
}

/** It bisects, since a long deadline can leave very many times between the two. */
function latestTime(calendar: Calendar, firstMs: number, nowMs: number): number {
  let [latestMs, boundMs] = [firstMs, nowMs];
  while (calendar.after(latestMs) <= boundMs) {
    const middleMs = Math.floor((latestMs + boundMs) / 2);
    const nextMs = calendar.after(middleMs);
    if (nextMs <= boundMs) latestMs = nextMs;
    else boundMs = middleMs;
  }
  return latestMs;
}
