// Chronos' schedule, an ISO 8601 repeating interval such as `R/2027-01-31T02:30:00Z/P1D`.
import { quoted } from '../../problems.js';
import { DAY_MS, isTimeZone } from '../../schedule/zone.js';
import { formatDuration } from '../../units.js';
import type { Schedule } from '../batch.js';
import type { Fields } from '../fields.js';

interface Period {
  readonly months: number;
  readonly days: number;
  readonly ms: number;
}

interface Start {
  /** The date and time as they are written, held as if they were UTC's. */
  readonly wall: Date;
  /** `Z`, or such as `+02:00`. */
  readonly offset: string | undefined;
}

/** Either a zone with a name, or a fixed offset. */
interface Place {
  readonly timeZone?: string;
  readonly offset?: string;
}

const MINUTE_MS = 60_000;
const PERIOD =
  /^P(?=.*\d)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/i;
const START = /^(\d{4})-(\d\d?)-(\d\d?)(?:T(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:[.,]\d+)?)?)?)?(Z|[+-]\d\d(?::?\d\d)?)?$/i;
const LAST_DAY_OF_EVERY_MONTH = 28;

export function convertInterval(job: Fields, text: string): Schedule {
  const [, count, startText = '', periodText = ''] = /^R(\d*)\/([^/]*)\/([^/]*)$/.exec(text.trim()) ?? [];
  const [start, period] = [startOf(startText), periodOf(periodText)];
  const zone = placeOf(job);
  if (count === undefined || !period || (startText !== '' && !start)) {
    job.invalid('schedule', 'must be an ISO 8601 repeating interval, such as R/2027-01-31T02:30:00Z/P1D');
    return { on: 'trigger' };
  }
  if (count === '0') {
    job.note('schedule', 'has no repetitions left, so the job fires only by "paceline trigger"');
    return { on: 'trigger' };
  }
  if (count === '1') {
    job.unsupported('schedule', 'a schedule cannot fire just once. With --lossy, it fires only by "paceline trigger"');
    return { on: 'trigger' };
  }
  if (count !== '') job.unsupported('schedule', 'a count of repetitions is not supported. With --lossy, it never ends');
  if (start && !zone && start.offset === undefined)
    job.note('schedule', "its start has no zone, so UTC is used. Set timeZone if Chronos' host had another");
  // Chronos keeps the start's date and time, and replaces its offset with scheduleTimeZone.
  return repeating(job, period, start?.wall, zone ?? { offset: start?.offset ?? 'Z' });
}

/** How late a firing may be. */
export function convertEpsilon(job: Fields): string | undefined {
  const text = job.text('epsilon');
  const period = periodOf(text ?? '');
  if (text !== undefined && !period) job.invalid('epsilon', 'must be an ISO 8601 period, such as PT15M');
  return period && formatDuration(Math.max(1000, lengthMsOf(period)));
}

function repeating(job: Fields, period: Period, wall: Date | undefined, { timeZone, offset = '' }: Place): Schedule {
  const isOnCalendar = period.months > 0 || (timeZone !== undefined && period.days > 0);
  const onCalendar = isOnCalendar && wall && cronOf(job, period, wall, offset);
  // The first firing is at the start of that minute.
  if (onCalendar) return { timeZone, ...onCalendar, start: `${wall.toISOString().slice(0, 16)}:00${offset}` };
  if (period.months > 0) {
    const reason = 'a period of months needs a start, and must divide a year. With --lossy, a month is 30 days';
    job.unsupported('schedule', reason);
  } else if (isOnCalendar) job.note('schedule', 'follows real time, so its hour moves when the clocks change');
  if (lengthMsOf(period) < MINUTE_MS) job.unsupported('schedule', 'a job fires at most once a minute');
  const start = wall && wall.toISOString().slice(0, 19) + offset;
  return { every: formatDuration(Math.max(MINUTE_MS, lengthMsOf(period))), start, timeZone };
}

function cronOf(job: Fields, { months, days, ms }: Period, wall: Date, offset: string): Schedule | undefined {
  const isMonthly = days === 0 && 12 % months === 0;
  if (ms > 0 || !(isMonthly || (months === 0 && (days === 1 || days === 7)))) return undefined;
  const offsetMs = offset === '' ? 0 : -Date.parse(`1970-01-01T00:00:00${offset}`);
  // The database of zones has one for each whole hour, with the opposite sign. Any other offset is turned into UTC.
  const hours = offsetMs / (60 * MINUTE_MS);
  const hasZone = hours !== 0 && Number.isInteger(hours);
  const at = hasZone ? wall : new Date(wall.getTime() - offsetMs);
  const zone = hasZone && { timeZone: `Etc/GMT${hours > 0 ? '-' : '+'}${Math.abs(hours)}` };
  if (at.getUTCSeconds() > 0)
    job.note('schedule', 'fires at the start of the minute, as a cron pattern has no seconds');
  const time = `${at.getUTCMinutes()} ${at.getUTCHours()}`;
  if (!isMonthly) return { cron: `${time} * * ${days === 7 ? at.getUTCDay() : '*'}` };
  const day = months === 12 ? at.getUTCDate() : Math.min(at.getUTCDate(), LAST_DAY_OF_EVERY_MONTH);
  if (day < at.getUTCDate()) job.unsupported('schedule', `not every month has its day. With --lossy, it is day ${day}`);
  const chosen = Array.from({ length: 12 / months }, (_, step) => (at.getUTCMonth() % months) + step * months + 1);
  return { cron: `${time} ${day} ${months === 1 ? '*' : chosen.join(',')} *`, ...zone };
}

function placeOf(job: Fields): Place | undefined {
  const name = job.text('scheduleTimeZone');
  if (name === undefined) return undefined;
  const [, sign, hours = '', minutes = '00'] = /^GMT([+-])(\d\d?)(?::?(\d\d))?$/.exec(name) ?? [];
  if (sign) return { offset: `${sign}${hours.padStart(2, '0')}:${minutes}` };
  if (!isTimeZone(name)) {
    job.invalid('scheduleTimeZone', `${quoted(name)} is no time zone. Give a name such as Europe/Berlin`);
    return undefined;
  }
  // Java has names of three letters, such as PST, for zones that change their clocks.
  const isShort = /^[A-Z]{3}$/.test(name);
  return { timeZone: isShort ? new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone : name };
}

function startOf(text: string): Start | undefined {
  const [, year, month = '', day = '', hour = '', minute = '', second = '', given] = START.exec(text) ?? [];
  if (year === undefined) return undefined;
  const padded = (parts: string[]): string[] => parts.map((part) => part.padStart(2, '0'));
  const wall = new Date(`${[year, ...padded([month, day])].join('-')}T${padded([hour, minute, second]).join(':')}Z`);
  if (wall.getUTCDate() !== Number(day)) return undefined;
  const offset = given
    ?.toUpperCase()
    .replace(/^(.\d\d):?(\d\d)?$/, (_, hours: string, rest?: string) => `${hours}:${rest ?? '00'}`);
  return Number.isNaN(Date.parse(`1970-01-01T00:00:00${offset ?? 'Z'}`)) ? undefined : { wall, offset };
}

function periodOf(text: string): Period | undefined {
  const parts = PERIOD.exec(text);
  if (!parts) return undefined;
  const at = (group: number): number => Number(parts[group] ?? 0);
  return { months: 12 * at(1) + at(2), days: 7 * at(3) + at(4), ms: (3600 * at(5) + 60 * at(6) + at(7)) * 1000 };
}

function lengthMsOf({ months, days, ms }: Period): number {
  return (30 * months + days) * DAY_MS + ms;
}
