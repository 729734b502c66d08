import { expect, test } from 'vitest';
import { HANGING } from '../world/mesos.js';
import { OPERATOR, World } from '../world/world.js';

const MINUTE_MS = 60_000;

/** Only the job's first launch hangs. */
async function hang(fields: object = {}, settings = {}) {
  const world = await World.start({ settings });
  for (const hostname of world.mesos.hostnames) world.mesos.behaviourOn.set(hostname, HANGING);
  await world.submit(fields);
  await world.run(1000);
  world.mesos.behaviourOn.clear();
  return world;
}

test.each([
  ['five minutes', {}, {}, 5 * MINUTE_MS],
  ["the scheduler's setting", {}, { launchTimeoutMs: MINUTE_MS }, MINUTE_MS],
  ["the job's key", { launchTimeout: '20m' }, { launchTimeoutMs: MINUTE_MS }, 20 * MINUTE_MS],
])('a launch that hangs is replaced elsewhere after %s', async (_limit, fields, settings, limitMs) => {
  const world = await hang(fields, settings);
  await world.run(limitMs - 5000);
  expect(world.views.job('web').counts.starting).toBe(1);
  expect(world.whyText('web')).toContain(`A task that does not run within ${limitMs / 1000} s is replaced.`);
  await world.until(() => world.views.job('web').counts.ready === 1, 15_000);
  expect(new Set(world.hostsOf('web')).size).toBe(2);
  expect(world.views.job('web').lastFailure!.message).toBe('It did not start within its launch timeout');
  expect([...world.store.database.tasks.values()][0]!.status.state).toBe('failed');
});

test('`never` lets a launch take as long as it likes', async () => {
  const world = await hang({ launchTimeout: 'never' });
  await world.run(20 * MINUTE_MS);
  expect(world.sent('KILL')).toEqual([]);
});

test('a new leader keeps the time that has passed', async () => {
  const world = await hang();
  await world.run(4 * MINUTE_MS);
  await world.crashAndRestart();
  await world.until(() => world.views.job('web').counts.ready === 1, MINUTE_MS + 15_000);
  expect(world.launched).toHaveLength(2);
});

test('a task that began to run while no scheduler led is left alone', async () => {
  const world = await World.start({ agents: 1 });
  world.mesos.behaviourOn.set('host-0', { startDelayMs: 10_000, durationMs: Infinity });
  await world.submit({});
  await world.run(1000);
  world.leader!.clock.die();
  await world.run(10 * MINUTE_MS);
  world.startScheduler();
  await world.untilSubscribed();
  await world.run(MINUTE_MS);
  expect(world.sent('KILL')).toEqual([]);
  expect(world.views.job('web').counts.ready).toBe(1);
});

test('an update whose launches hang is rolled back', async () => {
  const world = await World.start();
  await world.deploy({});
  await world.submit({ command: 'hangs-at-launch', launchTimeout: '10s' });
  await world.until(() => world.views.job('web').rollout?.kind === 'rollback');
  expect(world.views.job('web').rollout!.reason).toContain('launch timeout');
});

test('a batch task that never ran costs no retry', async () => {
  const world = await hang({ kind: 'batch', command: 'sleep 1', launchTimeout: '10s' });
  await world.until(() => world.views.job('web').finishedAt !== undefined);
  expect(world.views.job('web').status).toBe('succeeded');
});

test('a batch job that hangs everywhere fails in the end', async () => {
  const world = await World.start();
  await world.submit({ kind: 'batch', command: 'hangs-at-launch', launchTimeout: '10s' });
  await world.until(() => world.views.job('web').status === 'failed');
  expect(world.launched).toHaveLength(3);
});

test('a task that is stopped while it hangs has not failed', async () => {
  const world = await hang();
  await world.change((commands) => commands.stop('web', OPERATOR));
  await world.run(10 * MINUTE_MS);
  expect(world.views.job('web')).toMatchObject({ status: 'stopped', lastFailure: undefined });
});
