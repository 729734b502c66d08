import { expect, it } from 'vitest';
import { calendarOf, policyOf } from '../src/index.js';
import { metronome } from './batch-sources.js';
import { converted, pathsOf } from './support.js';

const scheduled = (...schedules: object[]) =>
  metronome({}, { schedules: schedules.map((each) => ({ id: 'main', cron: '0 3 * * *', ...each })) });

it("converts one schedule, with Metronome's defaults", () => {
  expect(converted(scheduled({ nextRunAt: 'soon' })).schedule).toEqual({
    cron: '0 3 * * *',
    overlap: 'allow',
    deadline: '15m',
  });
  const given = { timezone: 'Asia/Tokyo', concurrencyPolicy: 'FORBID', startingDeadlineSeconds: 30, enabled: false };
  expect(converted(scheduled(given))).toMatchObject({
    instances: 0,
    schedule: { timeZone: 'Asia/Tokyo', overlap: 'skip', deadline: '30s' },
  });
  expect(converted(scheduled({ concurrencyPolicy: 'REPLACE' })).schedule?.overlap).toBe('replace');
  expect(pathsOf(scheduled({}, {}), 'unsupported')).toEqual(['schedules[1]']);
});

it('fires only on days that match both the day and the weekday', () => {
  const { schedule } = policyOf(converted(scheduled({ cron: '0 0 13 * 5' })));
  expect(calendarOf(schedule!, 0).after(Date.parse('2027-01-01'))).toBe(Date.parse('2027-08-13'));
});

it('fires a job without a schedule by trigger, or after its dependencies', () => {
  expect(converted(metronome({}, { historySummary: { successCount: 3 } })).schedule?.on).toBe('trigger');
  expect(converted(metronome({}, { dependencies: [{ id: 'prod.load' }] }))).toMatchObject({
    after: ['prod.load'],
    schedule: { on: 'after' },
  });
});

it('makes ON_FAILURE the most retries, with a note', () => {
  const job = metronome({ restart: { policy: 'ON_FAILURE' } }, { schedules: [] });
  expect([converted(job).retries, pathsOf(job, 'note')]).toEqual([50, ['run.restart.policy']]);
});

it('makes secrets references, or stored secrets for Docker', () => {
  const secret = { secrets: { db: { source: '/prod/db' } }, env: { PASSWORD: { secret: 'db' }, HOST: 'mine' } };
  const volumes = [{ containerPath: 'key', secret: 'db' }];
  expect(converted(metronome({ ...secret, volumes, ucr: { image: { id: 'app' } } }))).toMatchObject({
    env: { HOST: 'mine', MARATHON_APP_ID: '/prod/report' },
    secrets: [
      { reference: '/prod/db', env: 'PASSWORD' },
      { reference: '/prod/db', file: 'key' },
    ],
  });
  const docker = { image: 'app' };
  expect(converted(metronome({ ...secret, docker })).secrets).toEqual([{ name: 'prod-db', env: 'PASSWORD' }]);
  expect(pathsOf(metronome({ ...secret, docker, volumes }), 'unsupported')).toEqual(['run.volumes[0]']);
});
