import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const start = (world: World) =>
  world.change((commands) =>
    commands.moveFleet(commands.requestFleet('START_REQUESTED').status, 'RUNNING', new Date()),
  );

test('a fleet stop kills every task and names the unreachable; a start brings the work back with no retry spent', async () => {
  const world = await World.start();
  await world.deploy({ instances: 3 });
  world.mesos.partition('host-0');
  await world.run(1000);
  await world.submit({ name: 'report', kind: 'batch', instances: 4, command: 'sleep 20', retries: 0 });
  await world.run(1000);
  await world.change((commands) => commands.requestFleet('STOP_REQUESTED'));
  await world.crashAndRestart();
  await world.submit({ name: 'late' });
  await world.run(60_000);
  expect(world.views.fleet()).toMatchObject({ liveTasks: 0, unreachableTasks: [{ hostname: 'host-0' }] });
  expect(world.views.why('late').reasons[0]).toContain('paceline fleet start');
  world.mesos.heal('host-0');
  await world.run(10_000);
  expect(world.mesos.runningTasks()).toEqual([]);

  await start(world);
  await world.until(() => world.views.job('report').status === 'succeeded');
  expect(world.mesos.runningTasks()).toHaveLength(4);
});

describe('protection', () => {
  const BROKEN = { command: 'cannot-start', instances: 3 };
  const NAMES = ['a', 'b', 'c'];
  const status = (world: World) => world.views.fleet().status;

  /** Jobs that have run are scaled up while no agent can launch anything. */
  async function breakCluster(names = NAMES, settings = {}, fields = {}) {
    const world = await World.start({ settings });
    for (const name of names) await world.submit({ name, ...fields });
    await world.run(3000);
    await world.crashAndRestart();
    for (const agent of world.mesos.hostnames) world.mesos.faults.breakAgent({ agent });
    for (const name of names) await world.change((commands) => commands.scale(name, 5, OPERATOR));
    return world;
  }

  async function trip() {
    const world = await breakCluster();
    await world.until(() => status(world) === 'PROTECTED');
    await world.run(1000);
    return world;
  }

  test('trips on failed starts over several jobs and agents: tasks stay, nothing launches, and the cause is shown', async () => {
    const world = await trip();
    const { length } = world.launched;
    await world.crashAndRestart();
    await world.run(600_000);
    expect(world.launched).toHaveLength(length);
    expect(world.mesos.runningTasks()).toHaveLength(3);
    expect(world.views.fleet().protectedBy).toHaveLength(10);
    expect(world.views.why('a').reasons[0]).toMatch(
      /PROTECTED, because tasks kept failing to start. [abc]-\d-\d+ on host-/,
    );
  });

  test('trips for batch jobs that have succeeded before', async () => {
    const world = await breakCluster(NAMES, {}, { kind: 'batch', command: 'sleep 1', retries: 9, placement: 'spread' });
    await world.until(() => status(world) === 'PROTECTED');
    expect(new Set(world.views.fleet().protectedBy.map(({ job }) => job))).toEqual(new Set(NAMES));
  });

  test('lets rollbacks launch, and only a request ends it', async () => {
    const world = await trip();
    world.mesos.faults.clear();
    world.crashTaskOf('a');
    await world.submit({ name: 'a', ...BROKEN });
    await world.run(10_000);
    await world.change((commands) => commands.rollBack('a', 1, OPERATOR));
    await world.until(() => world.views.job('a').counts.running > 0);
    expect(status(world)).toBe('PROTECTED');
    await start(world);
    expect(world.views.fleet()).toMatchObject({ status: 'RUNNING', protectedBy: [] });
  });

  test.each([
    ["one job's failed starts", ['a'], {}],
    ['anything, when it is turned off', NAMES, { protectAfterFailures: 0 }],
  ])('is not tripped by %s', async (_cause, names, settings) => {
    const world = await breakCluster(names, settings);
    await world.run(120_000);
    expect(world.launched.length).toBeGreaterThan(15);
    expect(status(world)).toBe('RUNNING');
  });

  test.each([
    ['new services that cannot start', undefined, BROKEN],
    ['new batch jobs that cannot start', undefined, { ...BROKEN, kind: 'batch', retries: 5 }],
    ['new versions that cannot start', { instances: 3 }, { ...BROKEN, update: { maxFailures: 50, maxSurge: 3 } }],
    ['new overrides that cannot start', undefined, { instances: 4, overrides: { '1-3': { command: 'cannot-start' } } }],
    ['tasks that fail after they ran', undefined, { command: 'exit 1', instances: 3 }],
  ])('is not tripped by %s, so a sound service is restarted', async (_cause, before, fields) => {
    const world = await World.start();
    await world.deploy({ instances: 3 });
    for (const name of before ? NAMES : []) await world.deploy({ name, ...before });
    for (const name of NAMES) await world.submit({ name, ...fields });
    await world.run(120_000);
    expect(world.launched.length).toBeGreaterThan(15);
    world.crashTaskOf('web');
    await world.run(10_000);
    expect(status(world)).toBe('RUNNING');
    expect(world.views.job('web').counts.ready).toBe(3);
  });
});
