import { expect, it } from 'vitest';
import { convertFiles, convertJobs } from '../src/index.js';
import { chronos } from './batch-sources.js';
import { converted, convertOne, pathsOf } from './support.js';

it("writes out Chronos' defaults and variables, which win over the job's own", () => {
  const environmentVariables = ['HOST', 'CHRONOS_JOB_NAME', 'MODE'].map((name) => ({ name, value: 'mine' }));
  expect(converted(chronos({ cpus: 0, environmentVariables }))).toMatchObject({
    name: 'nightly-report',
    kind: 'batch',
    resources: { cpus: 0.1, mem: 128, disk: 256 },
    retries: 2,
    backoff: { initial: '1m', factor: 1 },
    env: { CHRONOS_JOB_NAME: 'nightly report', CHRONOS_RESOURCE_MEM: '128.0', MODE: 'mine' },
    launchEnv: { HOST: 'hostname', mesos_task_id: 'taskId' },
  });
});

it.each([
  ['R/2027-01-15T02:30:00.000Z/PT90M', '', { every: '90m', start: '2027-01-15T02:30:00Z' }],
  ['R//PT10M', '', { every: '10m' }],
  ['R/2027-01-15T02:30/P1D', '', { every: '1d', start: '2027-01-15T02:30:00Z' }],
  ['R/2027-1-5T2+0530/P1W', '', { every: '7d', start: '2027-01-05T02:00:00+05:30' }],
  [
    'R/2027-01-15T02:30:00Z/P1D',
    'Europe/Berlin',
    { cron: '30 2 * * *', start: '2027-01-15T02:30:00', timeZone: 'Europe/Berlin' },
  ],
  [
    'R/2027-01-15T02:30:00Z/P1W',
    'PST',
    { cron: '30 2 * * 5', start: '2027-01-15T02:30:00', timeZone: 'America/Los_Angeles' },
  ],
  ['R/2027-01-15T02:30:00Z/PT24H', 'Asia/Tokyo', { every: '1d', start: '2027-01-15T02:30:00', timeZone: 'Asia/Tokyo' }],
  ['R/2027-01-15T02:30:00Z/P1D', 'GMT+2', { every: '1d', start: '2027-01-15T02:30:00+02:00' }],
  ['R/2027-01-15T02:30:00Z/P1M', '', { cron: '30 2 15 * *', start: '2027-01-15T02:30:00Z' }],
  [
    'R/2027-05-01T00:00+02/P3M',
    '',
    { cron: '0 0 1 2,5,8,11 *', start: '2027-05-01T00:00:00+02:00', timeZone: 'Etc/GMT-2' },
  ],
  ['R/2027-12-31/P1Y', '', { cron: '0 0 31 12 *', start: '2027-12-31T00:00:00Z' }],
  ['R0/2027-01-15T02:30:00Z/P1D', '', { on: 'trigger' }],
])('converts %s in the zone "%s"', (schedule, scheduleTimeZone, expected) => {
  expect(converted(chronos({ schedule, scheduleTimeZone })).schedule).toEqual(expected);
});

it.each([
  ['unsupported', 'schedule', 'R5/2027-01-15T02:30:00Z/P1D'],
  ['unsupported', 'schedule', 'R1//P1D'],
  ['unsupported', 'schedule', 'R//PT10S'],
  ['unsupported', 'schedule', 'R/2027-01-31/P1M'],
  ['unsupported', 'schedule', 'R/2027-01-01/P5M'],
  ['unsupported', 'async', true],
  ['unsupported', 'retries', 51],
  ['unsupported', 'command', 'echo $CHRONOS_JOB_RUN_ATTEMPT'],
  ['invalid', 'schedule', '0 2 * * *'],
  ['invalid', 'schedule', 'R/2027-02-30/P1D'],
  ['invalid', 'scheduleTimeZone', 'Mars/Base'],
  ['invalid', 'epsilon', '15m'],
])('finds %s a %s of %j', (kind, key, value) => {
  expect(pathsOf(chronos({ [key]: value }), kind)).toEqual([key]);
  expect(convertOne(chronos({ [key]: value }), { lossy: true }).job === undefined).toBe(kind === 'invalid');
});

it("reads a listed job, with its history and Chronos' empty fields", () => {
  const listed = { successCount: 9, lastSuccess: '2027-01-14T02:31:00Z', executor: '', async: false, fetch: [] };
  const keys = { concurrent: true, epsilon: 'PT15M', disabled: true, constraints: [['rack', 'EQUALS', 'a']] };
  expect(converted([chronos({ ...listed, ...keys, mem: '512' })])).toMatchObject({
    instances: 0,
    resources: { mem: 512 },
    schedule: { overlap: 'allow', deadline: '15m' },
    constraints: [['rack', 'IS', 'a']],
  });
});

it('waits only for the end of a parent with softError, even one in another file', () => {
  const jobs = [
    chronos({ schedule: undefined, parents: ['a b', 'c', 'gone'] }),
    chronos({ name: 'a b', softError: true }),
    chronos({ name: 'c' }),
  ];
  const [child] = convertFiles(new Map(jobs.map((job) => [job.name, JSON.stringify(job)]))).jobs;
  expect(child?.job).toMatchObject({ after: [{ job: 'a-b', on: 'end' }, 'c', 'gone'], schedule: { on: 'after' } });
  expect(child?.findings.filter(({ path }) => path === 'after')).toMatchObject([
    { message: expect.stringContaining('gone') },
  ]);
});

it('fetches a command that is an address, and gives an executor the command as data', () => {
  expect(converted(chronos({ command: 'https://files.example/go.sh' }))).toMatchObject({
    command: "'./go.sh'",
    uris: [{ uri: 'https://files.example/go.sh', executable: true }],
  });
  expect(converted(chronos({ executor: '/bin/x', executorFlags: '-v' }))).toMatchObject({
    command: '/bin/x',
    executor: { data: '-v|./report' },
  });
});

it('runs a job without a schedule once', () => {
  expect(convertJobs('name: once\ncommand: ./go')[0]?.job).not.toHaveProperty('schedule');
});
