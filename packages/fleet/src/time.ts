import { FleetError } from './errors.js';

const STATUS_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(?: UTC|Z|([+-]\d\d):?(\d\d)?)?$/;

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Spells a time as Python prints one: `2021-12-21 18:12:07.485000+00:00`. */
export function formatStatusTime(at: Date): string {
  return at.toISOString().replace('T', ' ').replace('Z', '000+00:00');
}

/** Reads that spelling, `2021-12-21 18:12:07 UTC` and ISO 8601. A time without a zone is UTC. */
export function parseStatusTime(text: string): Date | undefined {
  const [, day, time, offsetHours = '+00', offsetMinutes = '00'] = STATUS_TIME.exec(text) ?? [];
  if (day === undefined || time === undefined) return undefined;
  const at = new Date(`${day}T${time}${offsetHours}:${offsetMinutes}`);
  return Number.isNaN(at.getTime()) ? undefined : at;
}

export function checkTimerMs(option: string, durationMs: number): void {
  if (durationMs > 0 && durationMs <= MAX_TIMER_MS) return;
  throw new FleetError(
    'bad-option',
    `${option} is ${durationMs}. Give more than 0 and at most ${MAX_TIMER_MS} (24 days).`,
  );
}
