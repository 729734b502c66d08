import { expect, test } from 'vitest';
import { calendarOf, policyOf, validateJob, zonedTimeText } from '../src/index.js';

const jobWith = (schedule: object, fields = {}) =>
  validateJob({ name: 'tick', kind: 'batch', resources: { cpus: 1, mem: 32 }, command: 'true', schedule, ...fields });
const calendarFor = (schedule: object) => calendarOf(policyOf(jobWith(schedule)).schedule!, 0);

const [BERLIN, SANTIAGO, LORD_HOWE] = ['Europe/Berlin', 'America/Santiago', 'Australia/Lord_Howe'];

test.each([
  [BERLIN, '30 2 * * *', '2024-03-30T12:00Z', '03-31T03:00:00+02:00 04-01T02:30:00+02:00'],
  [BERLIN, '0,30 2,3 * * *', '2024-03-30T12:00Z', '03-31T03:00:00+02:00 03-31T03:30:00+02:00'],
  [BERLIN, '30 2 * * *', '2024-10-26T12:00Z', '10-27T02:30:00+02:00 10-28T02:30:00+01:00'],
  [BERLIN, '30 2 * * *', '2024-10-27T01:10Z', '10-28T02:30:00+01:00'],
  [BERLIN, '30 * * * *', '2024-10-27T00:00Z', '10-27T02:30:00+02:00 10-27T02:30:00+01:00 10-27T03:30:00+01:00'],
  [BERLIN, '30 * * * *', '2024-03-31T00:00Z', '03-31T01:30:00+01:00 03-31T03:30:00+02:00'],
  [SANTIAGO, '@daily', '2024-09-07T12:00Z', '09-08T01:00:00-03:00 09-09T00:00:00-03:00'],
  [SANTIAGO, '30 23 * * *', '2024-04-06T12:00Z', '04-06T23:30:00-03:00 04-07T23:30:00-04:00'],
  [SANTIAGO, '@hourly', '2024-04-07T01:30Z', '04-06T23:00:00-03:00 04-06T23:00:00-04:00 04-07T00:00:00-04:00'],
  [LORD_HOWE, '15 2 * * *', '2024-10-05T00:00Z', '10-06T02:30:00+11:00 10-07T02:15:00+11:00'],
  [LORD_HOWE, '45 1 * * *', '2024-04-06T00:00Z', '04-07T01:45:00+11:00 04-08T01:45:00+10:30'],
  [LORD_HOWE, '45 * * * *', '2024-04-06T14:00Z', '04-07T01:45:00+11:00 04-07T01:45:00+10:30 04-07T02:45:00+10:30'],
  ['UTC', '0 0 29 2 *', '2024-01-01', '02-29T00:00:00Z 02-29T00:00:00Z'],
  ['UTC', '0 0 1 3 *', '2024-02-01', '03-01T00:00:00Z'],
  ['UTC', '0 0 13 * 5', '2024-01-10', '01-12T00:00:00Z 01-13T00:00:00Z'],
  ['UTC', '0 0 13 * +5', '2024-01-10', '09-13T00:00:00Z 12-13T00:00:00Z'],
  ['UTC', '5/30 1 ? jan mon', '2024-01-02', '01-08T01:05:00Z 01-08T01:35:00Z'],
])('in %s, "%s" after %s fires at %s', (timeZone, cron, from, expected) => {
  const calendar = calendarFor({ cron, timeZone });
  let atMs = Date.parse(from);
  const times = expected.split(' ').map(() => zonedTimeText(timeZone, (atMs = calendar.after(atMs))).slice(5));
  expect(times.join(' ')).toBe(expected);
});

test("every follows real time from a start that is read in the job's zone", () => {
  const calendar = calendarFor({ every: '1d', start: '2024-03-30T12:00', timeZone: BERLIN });
  expect(zonedTimeText(BERLIN, calendar.after(0))).toBe('2024-03-30T12:00:00+01:00');
  expect(zonedTimeText(BERLIN, calendar.after(calendar.after(0)))).toBe('2024-03-31T13:00:00+02:00');
});

test.each([BERLIN, SANTIAGO, LORD_HOWE])('counting the times of a year in %s agrees with listing them', (timeZone) => {
  const [fromMs, toMs] = [Date.parse('2024-01-01T07:13Z'), Date.parse('2025-01-01T13:20Z')];
  for (const cron of ['20 * * * 0,6', '15,45 0-3,23 * * 0,6']) {
    const calendar = calendarFor({ cron, timeZone });
    let count = 0;
    for (let atMs = calendar.after(fromMs); atMs <= toMs; atMs = calendar.after(atMs)) count++;
    expect(calendar.count(fromMs, toMs)).toBe(count);
  }
});

test.each([
  [{}, 'needs one of cron, every and on'],
  [{ cron: '@daily', every: '1h' }, 'cannot be given with cron'],
  [{ cron: '0 0 30 2 *' }, 'never matches'],
  [{ cron: '0 0 2 * * *' }, 'must have five fields'],
  [{ cron: '61 * * * *' }, 'is not a cron pattern'],
  [{ cron: '@reboot' }, 'or be one of @yearly'],
  [{ every: '30s' }, 'must be at least 1m'],
  [{ every: '1h', start: '2027-02-30' }, 'must be a date or a time'],
  [{ cron: '@daily', timeZone: 'Berlin' }, 'must be the IANA name'],
  [{ cron: '@daily' }, 'at most 100 characters', { name: 'a'.repeat(101) }],
  [{ cron: '@daily' }, 'is only for "kind: batch"', { kind: 'service' }],
])('%j is refused: %s', (schedule, message, fields = {}) => {
  expect(() => jobWith(schedule, fields)).toThrow(message);
});

test('patterns of days agree with a walk through the calendar, also around short months', () => {
  const DAY_MS = 86_400_000;
  for (const days of [[1], [1, 30], [1, 31], [2, 29], [31], [1, 2, 29, 30, 31], undefined]) {
    for (const [months, weekday] of [[], [[2, 3]], [[3, 4, 12], 0], [undefined, 1]] as [number[]?, number?][]) {
      const calendar = calendarFor({ cron: `0 0 ${days ?? '*'} ${months ?? '*'} ${weekday ?? '*'}` });
      let lastMs = Date.UTC(2027, 0, 1) - 1;
      for (let atMs = lastMs + 1; atMs < Date.UTC(2029, 0, 1); atMs += DAY_MS) {
        const date = new Date(atMs);
        const [isDay, isWeekday] = [days?.includes(date.getUTCDate()), date.getUTCDay() === weekday];
        const matches = isDay || isWeekday || (!days && weekday === undefined);
        if (!matches || months?.includes(date.getUTCMonth() + 1) === false) continue;
        expect(calendar.after(lastMs), `${days} ${months} ${weekday} on ${date.toISOString()}`).toBe(atMs);
        lastMs = atMs;
      }
    }
  }
});
