import type { Commands } from '@paceline/planner';
import { expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

const TINY = { resources: { cpus: 0.001, mem: 1 } };
const LARGE = { ...TINY, instances: 200 };
const BUDGET = 5;

async function withLargeJob(fields = {}) {
  const world = await World.start({ settings: { instancesPerTurn: BUDGET } });
  await world.deploy({ ...LARGE, ...fields });
  return world;
}

const storedStops = (world: World) =>
  [...world.store.database.tasks.values()].filter(({ status }) => status.stop).length;

test.each<[string, (commands: Commands) => unknown, number]>([
  ['a stop', (commands) => commands.stop('web', OPERATOR), 0],
  ['a deletion', (commands) => commands.delete('web', OPERATOR), 0],
  ['scaling down', (commands) => commands.scale('web', 50, OPERATOR), 50],
  ['a fleet stop', (commands) => commands.requestFleet('STOP_REQUESTED'), 0],
])('%s is stored bit by bit, and a crash midway loses none of it', async (_what, change, left) => {
  const world = await withLargeJob();
  await world.change(change);
  expect(storedStops(world)).toBeLessThan(10 * BUDGET);
  await world.crashAndRestart();
  await world.run(10_000);
  expect(world.mesos.runningTasks()).toHaveLength(left);
  expect(world.launched).toHaveLength(200);
});

test.each([false, true])('a stop that is undone midway still ends every task (with a crash: %s)', async (crashes) => {
  const world = await withLargeJob();
  const before = new Set(world.launched.map(({ taskId }) => taskId));
  await world.change((commands) => [commands.stop('web', OPERATOR), commands.start('web', OPERATOR)]);
  if (crashes) await world.crashAndRestart();
  await world.run(30_000);
  const running = world.mesos.runningTasks();
  expect(running).toHaveLength(200);
  expect(running.filter(({ taskId }) => before.has(taskId))).toEqual([]);
});

test('a job says that it is being swept, and scaling visits only the instances that come or go', async () => {
  const world = await withLargeJob({ update: { maxSurge: 50 } });
  expect((await world.change((commands) => commands.scale('web', 202, OPERATOR))).sweeping).toBe(false);
  expect((await world.change((commands) => commands.scale('web', 199, OPERATOR))).sweeping).toBe(false);
  const [{ sweeping }, { reasons }] = await world.change(
    (commands) => [commands.restart('web', OPERATOR), world.views.why('web')] as const,
  );
  expect(sweeping).toBe(true);
  expect(reasons).toEqual([expect.stringContaining('on its way to the instances')]);
  await world.until(() => world.views.job('web').status === 'running');
  expect(world.launched.filter(({ taskId }) => taskId.startsWith('web-198-'))).toHaveLength(2);
});

test('an update is not complete merely because its sweep has met no old task yet', async () => {
  const world = await withLargeJob({ update: { maxSurge: 50 } });
  await world.submit({ ...LARGE, update: { maxSurge: 50 }, env: { RELEASE: '2' } });
  await world.until(() => world.views.job('web').status === 'running');
  expect(world.mesos.runningTasks().map(({ env }) => env.RELEASE)).toEqual(Array(200).fill('2'));
});

test('a task that ends before the sweep of a rerun reaches it counts for nothing', async () => {
  const world = await World.start({ settings: { instancesPerTurn: 1 } });
  const batch = { ...LARGE, kind: 'batch' };
  await world.submit({ ...batch, command: 'sleep 5' });
  await world.run(4000);
  world.store.commitMs = [500, 500];
  await world.submit({ ...batch, command: 'sleep 1' }, { rerun: 'unfinished' });
  await world.until(() => world.views.job('web').status === 'succeeded');
  expect(world.launched).toHaveLength(400);
});

test('a plan of a large job takes several turns, and counts every instance', async () => {
  const world = await World.start({ agents: [{ resources: 'cpus:8;mem:8192' }] });
  await world.deploy({ ...TINY, instances: 5100 });
  const file = jobWith({ ...TINY, instances: 5000, env: { A: '1' } });
  const plan = await world.await(world.leader!.engine.readInSlices((views) => views.plan(file)));
  expect(plan.instances).toEqual({ start: 0, replace: 5000, stop: 100, keep: 0 });
  const sizes = world.sent('ACCEPT').map(({ launched }) => launched.length);
  expect(sizes[0]).toBe(512);
});

test.each([
  ['time limits', { timeLimit: '7d', command: 'sleep 1' }],
  ['back-offs', { retries: 1, backoff: { initial: '1h' }, command: 'exit 1' }],
])('the timers of %s go with their job', async (_what, fields) => {
  const world = await World.start();
  await world.run(10_000);
  const idle = world.views.diagnostics().timers;
  await world.submit({ ...LARGE, kind: 'batch', ...fields });
  await world.until(() => world.views.diagnostics().timers >= idle + 200);
  await world.run(10_000);
  await world.change((commands) => commands.delete('web', OPERATOR));
  await world.run(1000);
  expect(world.views.diagnostics().timers).toBe(idle);
});

test('a term that starts amid a large stop counts the tasks of other jobs at once', async () => {
  const world = await withLargeJob();
  await world.deploy({ ...TINY, name: 'api', instances: 3 });
  await world.change((commands) => commands.stop('web', OPERATOR));
  world.leader!.clock.die();
  world.startScheduler();
  await world.until(() => world.leader !== undefined);
  expect(world.views.job('api')).toMatchObject({ status: 'running', counts: { ready: 3 } });
});
