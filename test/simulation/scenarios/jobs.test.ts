import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

const finished = (world: World) => world.until(() => world.views.job('web').finishedAt !== undefined);
const gapsInSeconds = (world: World) =>
  world
    .sent('ACCEPT')
    .map(({ atMs }, at, all) => Math.round((atMs - (all[at - 1]?.atMs ?? atMs)) / 1000))
    .slice(1);

describe('a service', () => {
  test('is kept at its count, with a back-off that grows to its limit', async () => {
    const world = await World.start();
    await world.submit({ command: 'exit 1', backoff: { initial: '1s', factor: 2, max: '8s' } });
    await world.until(() => world.launched.length === 6);
    expect(gapsInSeconds(world)).toEqual([1, 2, 4, 8, 8]);
    await world.run(1000);
    expect(world.views.why('web').reasons.join(' ')).toMatch(/backing off.*The last failure: web-0-/);
  });

  test('changing only its instances restarts nothing', async () => {
    const world = await World.start();
    await world.deploy({ instances: 2 });
    expect((await world.submit({ instances: 5 })).action).toBe('scale');
    await world.run(5000);
    await world.change((commands) => commands.scale('web', 2, OPERATOR));
    await world.run(5000);
    expect(
      world.mesos
        .runningTasks()
        .map(({ taskId }) => taskId)
        .sort(),
    ).toEqual(
      world.launched
        .slice(0, 2)
        .map(({ taskId }) => taskId)
        .sort(),
    );
  });

  test('an override changes and restarts its own instances only', async () => {
    const world = await World.start();
    await world.deploy({ instances: 3 });
    await world.deploy({ instances: 3, overrides: { 1: { env: { ROLE: 'canary' } } } });
    expect(world.launched).toHaveLength(4);
    expect(world.mesos.runningTasks().filter(({ env }) => env.ROLE)).toMatchObject([{ instance: 1 }]);
  });
});

describe('a batch job', () => {
  test('spends its retries across a restart, and then fails', async () => {
    const world = await World.start();
    await world.submit({ kind: 'batch', command: 'exit 3', retries: 2 });
    await world.run(1500);
    await world.crashAndRestart();
    await finished(world);
    expect(world.launched).toHaveLength(3);
    expect(world.views.job('web')).toMatchObject({ status: 'failed', counts: { failed: 1, pending: 0 } });
  });

  test('fails an instance at its time limit', async () => {
    const world = await World.start();
    await world.submit({ kind: 'batch', timeLimit: '10s' });
    await world.run(12_000);
    expect(world.views.job('web')).toMatchObject({
      status: 'failed',
      lastFailure: { reason: 'REASON_MAX_COMPLETION_TIME_REACHED' },
    });
  });

  test('resumes after a stop without repeating what succeeded, or spending a retry', async () => {
    const world = await World.start({ agents: 1 });
    await world.submit({ kind: 'batch', instances: 20, command: 'sleep 2', retries: 0 });
    await world.until(() => world.views.job('web').counts.succeeded >= 8);
    await world.run(500);
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.run(10_000);
    expect(world.views.job('web')).toMatchObject({ status: 'stopped', counts: { succeeded: 8, failed: 0 } });
    await world.change((commands) => commands.start('web', OPERATOR));
    await finished(world);
    expect(world.views.job('web')).toMatchObject({ status: 'succeeded', execution: 1 });
  });

  test('run again starts a new execution, and the same spec alone changes nothing', async () => {
    const world = await World.start();
    const job = { kind: 'batch', instances: 2, command: 'true' };
    await world.submit(job);
    await finished(world);
    expect((await world.submit(job)).action).toBe('none');
    expect(await world.submit(job, { start: true })).toMatchObject({
      action: 'run-again',
      job: { execution: 2, counts: { succeeded: 0 } },
    });
    await world.crashAndRestart();
    await finished(world);
    expect(world.mesos.startedCount).toBe(4);
  });

  test('finished ones are forgotten by count, and never by age', async () => {
    const world = await World.start({ settings: { historyMaxJobs: 2, historyMaxAgeMs: 60_000 } });
    for (const name of ['a', 'b', 'c']) {
      await world.submit({ name, kind: 'batch', command: 'true' });
      await world.run(3000);
    }
    expect(world.views.jobs({ limit: 10 }).items.map(({ name }) => name)).toEqual(['b', 'c']);
    await world.run(70_000);
    expect(world.store.database.jobs.size).toBe(2);
  });
});

describe('a request', () => {
  test('with a stale etag is refused, also for a job that was deleted and created again', async () => {
    const world = await World.start();
    const { etag } = (await world.submit({ instances: 0 })).job;
    await world.submit({ instances: 0, env: { BY: 'first' } }, { ifMatch: etag });
    await expect(world.submit({ env: { BY: 'second' } }, { ifMatch: etag })).rejects.toMatchObject({
      code: 'precondition-failed',
    });
    await world.change((commands) => commands.delete('web', OPERATOR));
    await world.submit({ instances: 0 });
    await expect(world.submit({}, { ifMatch: etag })).rejects.toMatchObject({ code: 'precondition-failed' });
  });

  test.each([
    ['wrong-kind', { kind: 'batch' }],
    ['unknown-role', { role: 'prod' }],
  ])('that is refused as %s changes nothing', async (code, fields) => {
    const world = await World.start();
    await world.deploy({});
    const { length } = world.store.writes;
    await expect(world.submit(fields)).rejects.toMatchObject({ code });
    await world.run(1000);
    expect(world.store.writes).toHaveLength(length);
  });

  test('to plan tells what would happen, and changes nothing', async () => {
    const world = await World.start();
    await world.deploy({ instances: 3 });
    expect(world.plan(jobWith({ instances: 4, env: { A: '1' } }))).toMatchObject({
      action: 'roll-out',
      instances: { start: 1, replace: 3, stop: 0, keep: 0 },
    });
    expect(world.plan(jobWith({ instances: 1 }))).toMatchObject({
      action: 'scale',
      summary: 'Stops 2 instances. Restarts nothing.',
    });
    expect(world.plan(jobWith({ instances: 3, priority: 5 })).action).toBe('update');
    expect(world.views.job('web').version).toBe(1);
  });
});

test('jobs are listed by name, page by page', async () => {
  const world = await World.start();
  for (const name of ['c', 'a', 'b']) await world.submit({ name, instances: 0 });
  expect(world.views.jobs({ limit: 2 })).toMatchObject({ items: [{ name: 'a' }, { name: 'b' }], total: 3, next: 'b' });
  expect(world.views.jobs({ limit: 2, after: 'b' })).toMatchObject({ items: [{ name: 'c' }], next: undefined });
  expect(world.views.jobs({ limit: 2, after: 'c' }).items).toEqual([]);
});
