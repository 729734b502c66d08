// The times at which a schedule is due.
import type { SchedulePolicy } from '../schema/schedule.js';
import { Pattern } from './pattern.js';
import { clockChangeIn, DAY_MS, momentOf, offsetMsAt } from './zone.js';

export interface Calendar {
  /** The first time that is later than this one, or Infinity. */
  after(atMs: number): number;
  /** How many times are later than the first and no later than the second. A day's times cost as much as one. */
  count(fromMs: number, toMs: number): number;
}

const NEVER: Calendar = { after: () => Infinity, count: () => 0 };

/** `setAtMs` is where `every` counts from if the schedule has no `start`. */
export function calendarOf({ cron, everyMs, start, timeZone }: SchedulePolicy, setAtMs: number): Calendar {
  const startMs = start === undefined ? undefined : startMsOf(start, timeZone);
  if (everyMs !== undefined) return intervals(startMs ?? Math.floor(setAtMs / 1000) * 1000 + everyMs, everyMs);
  return cron === undefined ? NEVER : new CronCalendar(new Pattern(cron), timeZone, startMs ?? -Infinity);
}

function startMsOf(start: string, zone: string): number {
  if (/T.*[Z+-]/.test(start)) return Math.floor(Date.parse(start) / 1000) * 1000;
  return momentOf(zone, Date.parse(start.includes('T') ? `${start.slice(0, 19)}Z` : start));
}

function intervals(firstMs: number, everyMs: number): Calendar {
  const countUpTo = (atMs: number): number => Math.max(0, Math.floor((atMs - firstMs) / everyMs) + 1);
  return {
    after: (atMs) => firstMs + countUpTo(atMs) * everyMs,
    count: (fromMs, toMs) => Math.max(0, countUpTo(toMs) - countUpTo(fromMs)),
  };
}

class CronCalendar implements Calendar {
  readonly #pattern: Pattern;
  readonly #zone: string;
  readonly #startMs: number;

  constructor(pattern: Pattern, zone: string, startMs: number) {
    this.#pattern = pattern;
    this.#zone = zone;
    this.#startMs = startMs;
  }

  after(atMs: number): number {
    const fromMs = Math.max(atMs, this.#startMs - 1);
    return this.#pattern.hasFixedHours ? this.#fixedAfter(fromMs) : this.#realAfter(fromMs);
  }

  count(fromMs: number, toMs: number): number {
    let count = 0;
    for (let atMs = this.after(fromMs); atMs <= toMs; atMs = this.after(atMs)) {
      count++;
      const timeOfDayMs = (atMs + offsetMsAt(this.#zone, atMs)) % DAY_MS;
      const endMs = Math.min(toMs, atMs - timeOfDayMs + DAY_MS - 1);
      // Where the clocks change, the times are taken one by one.
      if (offsetMsAt(this.#zone, atMs - 1) !== offsetMsAt(this.#zone, endMs)) continue;
      for (const ms of this.#pattern.timesOfDayMs) if (ms > timeOfDayMs && ms - timeOfDayMs <= endMs - atMs) count++;
      atMs = endMs;
    }
    return count;
  }

  /** Each matching wall time is due when the clocks first reach it. */
  #fixedAfter(atMs: number): number {
    for (let wallMs = atMs + offsetMsAt(this.#zone, atMs); ;) {
      wallMs = this.#pattern.after(wallMs);
      const dueMs = wallMs === Infinity ? Infinity : momentOf(this.#zone, wallMs);
      if (dueMs > atMs) return dueMs;
    }
  }

  /** Each moment at which the clocks show a matching time is due. */
  #realAfter(atMs: number): number {
    for (let fromMs = atMs + 1; ;) {
      const offsetMs = offsetMsAt(this.#zone, fromMs);
      const dueMs = this.#pattern.after(fromMs - 1 + offsetMs) - offsetMs;
      const changeMs = dueMs === Infinity ? undefined : clockChangeIn(this.#zone, fromMs, dueMs);
      if (changeMs === undefined) return dueMs;
      fromMs = changeMs;
    }
  }
}
