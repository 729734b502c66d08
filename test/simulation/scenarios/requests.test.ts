import { expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

test('one idempotency key serves different requests, and a repeat of any of them changes nothing', async () => {
  const world = await World.start();
  const request = { ...OPERATOR, idempotencyKey: 'build-7' };
  await world.submit({}, request);
  expect((await world.submit({ env: { A: '1' } }, request)).job.version).toBe(2);
  await world.change((commands) => commands.scale('web', 2, request));
  await world.change((commands) => commands.scale('web', 3, request));
  await world.change((commands) => commands.stop('web', request));
  await world.change((commands) => commands.start('web', request));
  await world.change((commands) => commands.scale('web', 2, request));
  await world.change((commands) => commands.stop('web', request));
  await world.submit({}, request);
  await world.run(30_000);
  expect(world.views.job('web')).toMatchObject({ version: 4, status: 'running', counts: { running: 3 } });
});

test('a submission that also starts the job is no repeat of one that did not', async () => {
  const world = await World.start();
  const request = { ...OPERATOR, idempotencyKey: 'build-7' };
  await world.submit({}, request);
  await world.change((commands) => commands.stop('web', OPERATOR));
  expect((await world.submit({}, { ...request, start: true })).action).toBe('resume');
});

test('a file without instances repeats the request that was stored with a count of 1', async () => {
  const world = await World.start();
  const spec = jobWith({ kind: 'batch', description: 'monthly', command: 'true' });
  const { instances, ...file } = spec;
  const request = { ...OPERATOR, start: true, idempotencyKey: 'march' };
  await world.change((commands) => commands.submit(spec, request));
  await world.run(5000);
  expect(await world.change((commands) => commands.submit(file, request))).toMatchObject({
    action: 'none',
    job: { instances },
  });
});

test('an etag goes stale when the job is stopped or run again', async () => {
  const world = await World.start();
  const startIf = (ifMatch: string) => world.change((commands) => commands.start('web', { ...OPERATOR, ifMatch }));
  const { etag: running } = (await world.submit({ kind: 'batch', command: 'sleep 5' })).job;
  const { etag: stopped } = await world.change((commands) => commands.stop('web', OPERATOR));
  await expect(startIf(running)).rejects.toThrow('is now at version 1');
  await startIf(stopped);
  await world.until(() => world.views.job('web').status === 'succeeded');
  await expect(startIf(stopped)).rejects.toThrow('and is succeeded');
  const { etag: finished } = world.views.job('web');
  await startIf(finished);
  await expect(startIf(finished)).rejects.toThrow('Read it again');
});

test('the last failure outlives a restart, and ends with its execution', async () => {
  const world = await World.start();
  await world.submit({ kind: 'batch', command: 'exit 3' });
  await world.until(() => world.views.job('web').status === 'failed');
  await world.run(1000);
  const { lastFailure } = world.views.job('web');
  expect(lastFailure?.message).toContain('status 3');
  await world.crashAndRestart();
  expect(world.views.job('web').lastFailure).toEqual(lastFailure);
  expect((await world.change((commands) => commands.start('web', OPERATOR))).lastFailure).toBeUndefined();
});

test('a batch job without instances takes no place in the history of finished jobs', async () => {
  const world = await World.start({ settings: { historyMaxJobs: 1 } });
  await world.submit({ name: 'imported', kind: 'batch', instances: 0 });
  await world.submit({ name: 'done', kind: 'batch', command: 'true' });
  await world.run(30_000);
  expect(world.views.jobs({ limit: 10 }).items).toMatchObject([{ name: 'done' }, { name: 'imported' }]);
});
