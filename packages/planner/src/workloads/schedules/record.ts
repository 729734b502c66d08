// How a schedule's record follows its job's spec, and its firings.
import type { SchedulePolicy } from '@paceline/jobspec';
import type { PastFiring, ScheduleRecord } from '../../records/schedules.js';

const KEPT_FIRINGS = 10;

export function firstRecord(nowMs: number): ScheduleRecord {
  return { setAtMs: nowMs, lastAtMs: nowMs, lastNumber: 0, totals: { fired: 0, skipped: 0, missed: 0 }, past: [] };
}

export function hasSameTimes(a: SchedulePolicy | undefined, b: SchedulePolicy | undefined): boolean {
  return (['cron', 'everyMs', 'start', 'timeZone'] as const).every((key) => a?.[key] === b?.[key]);
}

/** The record once the schedule has changed. New times count from now on, so an edit fires nothing by itself. */
export function recordAfterEdit(
  record: ScheduleRecord | undefined,
  before: SchedulePolicy | undefined,
  after: SchedulePolicy | undefined,
  nowMs: number,
): ScheduleRecord {
  if (!record) return firstRecord(nowMs);
  if (hasSameTimes(before, after)) return record;
  const setAtMs = before?.everyMs === after?.everyMs ? record.setAtMs : nowMs;
  return { ...record, setAtMs, lastAtMs: Math.max(record.lastAtMs, nowMs), catchesUpToMs: undefined };
}

/** Times in a row that did not fire for one reason share an entry, so that they do not push out those that did. */
export function withPast(record: ScheduleRecord, firing: PastFiring): ScheduleRecord {
  const { outcome, reason, count } = firing;
  const last = record.past.at(-1);
  const past =
    outcome !== 'fired' && last?.outcome === outcome && last.reason === reason
      ? record.past.with(-1, { ...last, count: last.count + count })
      : [...record.past, firing].slice(-KEPT_FIRINGS);
  return { ...record, past, totals: { ...record.totals, [outcome]: record.totals[outcome] + count } };
}
