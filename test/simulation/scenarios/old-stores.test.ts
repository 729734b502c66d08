import { describe, expect, test } from 'vitest';
import { MemoryStore } from '@paceline/store/testing';
import { jobWith, OPERATOR, World } from '../world/world.js';

const YEAR_MS = 365 * 86_400_000;
const confirm = (world: World) => world.change((commands) => commands.confirmRecovery());

async function switchTo(world: World, database: MemoryStore, skewMs = 0) {
  world.leader!.clock.die();
  await world.run(1000);
  world.store.database = database;
  const scheduler = world.startScheduler();
  scheduler.clock.skewMs = skewMs;
  await world.run(60_000);
  return scheduler;
}

describe('a new store', () => {
  test('stops if a framework of its name has live tasks, and again at the next start', async () => {
    const world = await World.start();
    await world.deploy({ instances: 3 });
    const { frameworkId } = world.views.overview();
    const refusal = { code: 'framework-exists', message: expect.stringContaining(`set-id ${frameworkId}`) };
    expect((await switchTo(world, new MemoryStore())).exit).toMatchObject(refusal);
    const again = world.startScheduler();
    await world.run(10_000);
    expect(again.exit).toMatchObject(refusal);
  });

  test('stops if one is connected, though it has no tasks', async () => {
    const world = new World({});
    world.mesos.subscribeAnotherFramework();
    const scheduler = world.startScheduler();
    await world.run(10_000);
    expect(scheduler.exit).toMatchObject({ code: 'framework-exists' });
  });

  test('goes on beside one that is idle and gone, or if the master refuses to say', async () => {
    const world = await World.start();
    expect((await switchTo(world, new MemoryStore())).engine.status.subscribed).toBe(true);
    await world.deploy({});
    world.isOperatorApiRefused = true;
    const { engine, lifecycle } = await switchTo(world, new MemoryStore());
    expect(engine.status.subscribed).toBe(true);
    expect(lifecycle).toContainEqual(expect.objectContaining({ type: 'trouble', with: 'frameworks' }));
  });

  test('has no endpoints while it cannot ask', async () => {
    const world = new World({});
    world.network.isDown = true;
    world.startScheduler();
    await world.run(10_000);
    expect(() => world.views.endpoints()).toThrow('has not subscribed');
    world.network.isDown = false;
    await world.untilSubscribed();
    expect(world.views.endpoints()).toEqual([]);
  });
});

describe('an old copy of the store', () => {
  const release = (RELEASE: string) => ({ instances: 2, ports: [{ name: 'http' }], env: { RELEASE } });
  const releases = (world: World) => world.mesos.runningTasks().map(({ env }) => env.RELEASE);
  async function outgrown() {
    const world = await World.start();
    await world.deploy(release('1'));
    const copy = world.store.database.copy();
    await world.deploy(release('2'));
    return { world, copy };
  }

  test('is held, however few the newer tasks, until it is confirmed', async () => {
    const { world, copy } = await outgrown();
    await world.deploy({ name: 'newer' });
    const [callCount, { endpoints }] = [world.calls.length, world.views.endpoints()[1]!];
    await switchTo(world, copy);
    expect(world.warnings).toEqual(['store-is-old']);
    await world.crashAndRestart();
    await world.run(60_000);
    expect(world.calls.slice(callCount).filter(({ type }) => type === 'KILL' || type === 'ACCEPT')).toEqual([]);
    expect(world.views.recovery()).toMatchObject({ restore: 'held', unknownTasks: { count: 1 } });
    expect(world.views.endpoints()[0]!.endpoints).toEqual(endpoints.map((one) => ({ ...one, version: 0 })));
    await confirm(world);
    await world.run(60_000);
    expect(releases(world)).toEqual(['2', '2']);
    expect(world.views.recovery().restore).toBeUndefined();
  });

  test("does not know its services' newer tasks' version, and the next run replaces them", async () => {
    const { world, copy } = await outgrown();
    await switchTo(world, copy);
    await confirm(world);
    await world.change((commands) => commands.scale('web', 3, OPERATOR));
    await world.crashAndRestart();
    await world.run(60_000);
    expect(releases(world).sort()).toEqual(['1', '2', '2']);
    expect(world.views.job('web').tasksOfUnknownVersion).toBe(2);

    const file = { ...release('1'), instances: 3 };
    expect(world.plan(jobWith(file))).toMatchObject({ action: 'roll-out', instances: { replace: 2, keep: 1 } });
    await world.deploy(file);
    expect(releases(world)).toEqual(['1', '1', '1']);
    expect((await world.submit(file)).action).toBe('none');
  });

  test('is held though a job was submitted to it before it saw Mesos', async () => {
    const { world, copy } = await outgrown();
    world.network.isDown = true;
    await switchTo(world, copy);
    await world.submit({ name: 'meanwhile' });
    world.network.isDown = false;
    await switchTo(world, world.store.database);
    expect(world.views.recovery().restore).toBe('held');
  });

  test.each([1, 2, 3, 4, 5, 6, 7, 8, 9])(
    'fails no batch instance for a task that has a newer one, with seed %i',
    async (seed) => {
      const world = await World.start({ seed });
      await world.submit({ kind: 'batch', instances: 3 });
      await world.run(5000);
      const copy = world.store.database.copy();
      await world.submit({ kind: 'batch', instances: 3 }, { rerun: 'all' });
      await world.run(5000);
      await switchTo(world, copy);
      expect(world.views.job('web').counts).toMatchObject({ running: 3, failed: 0 });
    },
  );

  test.each([-YEAR_MS, 0])(
    'repeats no run with its clock %i ms off, even one that Mesos does not list',
    async (skewMs) => {
      const { world, copy } = await outgrown();
      await world.submit({ name: 'brief', kind: 'batch', command: 'true', instances: 5 });
      await world.run(10_000);
      const highest = Math.max(...world.store.database.tasks.keys());
      world.isOperatorApiRefused = true;
      await switchTo(world, copy, skewMs);
      await confirm(world);
      await world.deploy({ name: 'next' });
      expect(world.mesos.runningTasks().find(({ job }) => job === 'next')!.run).toBeGreaterThan(highest);
    },
  );
});
