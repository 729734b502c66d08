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
  const status = (world: World) => world.views.fleet().status;

  async function trip() {
    const world = await World.start();
    await world.deploy({ instances: 2 });
    for (const name of ['a', 'b', 'c']) await world.submit({ name, ...BROKEN });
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
    expect(world.mesos.runningTasks()).toHaveLength(2);
    expect(world.views.fleet().protectedBy).toHaveLength(10);
    expect(world.views.why('a').reasons[0]).toMatch(
      /PROTECTED, because tasks kept failing to start. [abc]-\d-\d+ on host-/,
    );
  });

  test('lets rollbacks launch, and only a request ends it', async () => {
    const world = await trip();
    await world.submit({ name: 'a', instances: 3 });
    await world.submit({ name: 'a', ...BROKEN });
    await world.run(10_000);
    await world.change((commands) => commands.rollBack('a', 2, OPERATOR));
    await world.until(() => world.views.job('a').counts.running === 3);
    expect(status(world)).toBe('PROTECTED');
    await start(world);
    expect(world.views.fleet()).toMatchObject({ status: 'RUNNING', protectedBy: [] });
  });

  test.each([
    ["one job's failed starts", {}, ['a'], BROKEN],
    ['tasks that fail after they ran', {}, ['a', 'b', 'c'], { command: 'exit 1', instances: 3 }],
    ['anything, when it is turned off', { protectAfterFailures: 0 }, ['a', 'b', 'c'], BROKEN],
  ])('is not tripped by %s', async (_cause, settings, names, fields) => {
    const world = await World.start({ settings });
    for (const name of names) await world.submit({ name, ...fields });
    await world.run(120_000);
    expect(world.launched.length).toBeGreaterThan(15);
    expect(status(world)).toBe('RUNNING');
  });
});
