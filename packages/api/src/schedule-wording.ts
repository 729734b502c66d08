// What the CLI and the console say alike about schedules.
import type { JobView } from './shapes/jobs.js';
import type { ScheduleView } from './shapes/schedules.js';

/** Such as "2027-03-28 03:00:00 +02:00". The time keeps the zone that the API gave it in. */
export function firingTimeText(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 19)} ${time.slice(19).replace('Z', 'UTC')}`;
}

export function scheduleText({ spec: { schedule = {} } }: JobView): string {
  const { cron, every, on, timeZone = 'UTC' } = schedule;
  if (on) return `on ${on}`;
  return `${cron ?? `every ${every ?? ''}`} (${timeZone})`;
}

export function firingTotalsText({ fired, skipped, missed }: ScheduleView): string {
  return `${fired} fired, ${skipped} skipped, ${missed} missed`;
}

export function firingOutcomeText({ outcome, count }: ScheduleView['past'][number]): string {
  return count > 1 ? `${outcome} ${count} times` : outcome;
}
