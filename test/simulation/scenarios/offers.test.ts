import { describe, expect, test } from 'vitest';
import { World } from '../world/world.js';

const TOO_BIG = { name: 'giant', resources: { cpus: 1000, mem: 64 } };
const causes = (world: World) => world.notices.flatMap((notice) => (notice.type === 'host' ? [notice.cause] : []));

describe('offers', () => {
  test('each offer, launch, rescind and expiry tells what the host now has available', async () => {
    const world = await World.start({ agents: 1 });
    await world.deploy({});
    await world.submit(TOO_BIG);
    await world.until(() => world.views.overview().heldOffers === 1);
    world.mesos.rescindOffers();
    await world.run(5000);

    expect(causes(world)).toEqual(expect.arrayContaining(['offer', 'launch', 'rescind', 'expiry']));
    const available = (cause: string) =>
      world.notices.flatMap((notice) =>
        notice.type === 'host' && notice.cause === cause ? notice.available.scalarsMilli.get('cpus') : [],
      );
    expect(available('offer').at(0)).toBe(8000);
    expect(available('offer').at(-1)).toBe(7000);
    expect(available('rescind')).toEqual([undefined]);
  });

  test('no offer is hoarded, when idle or for a job that can never fit, so another framework gets the agents', async () => {
    const world = await World.start();
    await world.run(3000);
    expect(world.leader!.link.heldOffers.size).toBe(0);
    await world.submit(TOO_BIG);
    const offeredToOther = world.mesos.subscribeAnotherFramework();
    world.watch = () => {
      for (const sinceMs of world.leader!.link.heldOffers.values())
        expect(world.time.nowMs - sinceMs).toBeLessThan(2100);
    };
    await world.run(60_000);
    expect(offeredToOther.size).toBe(3);
  });

  test('without cpus are handed back at once, and still serve a job that needs none', async () => {
    const world = await World.start({ agents: 1 });
    await world.submit({ instances: 9 });
    await world.run(1000);
    await world.until(() => world.leader!.link.heldOffers.size > 0);
    await world.until(() => world.leader!.link.heldOffers.size === 0, 20);
    await world.submit({ name: 'frugal', resources: { mem: 64 } });
    await world.until(() => world.launched.length === 9, 500);
  });

  test('are suppressed when idle', async () => {
    const world = await World.start();
    await world.run(5000);
    const { offers } = world.leader!.engine.counters;
    await world.run(600_000);
    expect(world.sent('SUPPRESS')).toHaveLength(1);
    expect(world.leader!.engine.counters.offers).toBe(offers);
  });

  test('a job starts after SUPPRESS, though an offer came just after it and one REVIVE is lost', async () => {
    const world = await World.start();
    await world.until(() => world.sent('SUPPRESS').length === 1);
    world.mesos.addAgent({});
    await world.run(5000);
    let revives = 0;
    world.network.fateOf = ({ type }) => (type === 'REVIVE' && revives++ === 0 ? 'dropped' : 'delivered');
    await world.deploy({});
    expect(revives).toBeGreaterThan(1);
  });

  test('a burst of submissions costs few REVIVE calls', async () => {
    const world = await World.start();
    await world.run(5000);
    const before = world.sent('REVIVE').length;
    for (let job = 0; job < 20; job++) await world.submit({ name: `job-${job}` });
    await world.until(() => world.mesos.runningTasks().length === 20);
    expect(world.sent('REVIVE').length - before).toBeLessThanOrEqual(3);
  });

  test('a disconnect forgets every offer', async () => {
    const world = await World.start();
    await world.until(() => world.views.overview().heldOffers === 3);
    world.network.isDown = true;
    world.leader!.link.cut();
    expect(world.views.overview().heldOffers).toBe(0);
  });
});

describe('a rescind wins', () => {
  test.each([
    ['while the task is built on a worker', (world: World) => (world.workers.buildMs = [300, 300])],
    ['while the launch is being stored', (world: World) => (world.store.commitMs = [300, 300])],
  ])('%s', async (_when, slowDown) => {
    const world = await World.start({ agents: 1 });
    await world.change((commands) => commands.setLaunchesPaused(true));
    await world.submit({ kind: 'batch', command: 'true' });
    await world.run(500);
    slowDown(world);
    void world.leader!.engine.change((commands) => commands.setLaunchesPaused(false));
    await world.until(() => world.views.overview().liveTasks === 1);
    await world.run(100);
    expect(world.sent('ACCEPT')).toEqual([]);
    world.mesos.rescindOffers();
    await world.until(() => world.views.job('web').status === 'succeeded');
    expect(world.sent('ACCEPT')).toHaveLength(1);
    expect(world.leader!.engine.counters.rescinds).toBe(1);
  });

  test('while the ACCEPT is in flight: the instance is queued again at once, with no retry spent', async () => {
    const world = await World.start({ agents: 1 });
    await world.submit({ kind: 'batch', command: 'true', retries: 0 });
    await world.until(() => world.sent('ACCEPT').length === 1);
    world.mesos.rescindOffers();
    await world.until(() => world.views.job('web').status === 'succeeded', 900);
    expect(world.launched).toHaveLength(2);
    expect(world.leader!.engine.counters.updates.get('TASK_DROPPED')).toBe(1);
  });
});

describe('agents', () => {
  const SIZES = [{ resources: 'cpus:2;mem:100', attributes: 'rack:a' }, { resources: 'cpus:6;mem:300' }];

  test('are read before the first event, each with its own capacity, attributes and mode', async () => {
    const world = await World.start({ agents: SIZES });
    expect(world.views.agents({ limit: 10 }).items).toMatchObject([
      { hostname: 'host-0', mode: 'up', attributes: { rack: 'a' }, capacity: { scalars: { cpus: 2, mem: 100 } } },
      { hostname: 'host-1', mode: 'up', capacity: { scalars: { cpus: 6, mem: 300 } } },
    ]);
  });

  test('are read again on an interval, and a failed read keeps the last answer', async () => {
    const world = await World.start({ agents: SIZES });
    await world.run(5000);
    world.mesos.addAgent({});
    world.isOperatorApiRefused = true;
    await world.run(130_000);
    expect(world.views.overview().agents).toBe(2);
    world.isOperatorApiRefused = false;
    await world.run(61_000);
    expect(world.views.overview().agents).toBe(3);
  });

  test('one that left is forgotten only once none of our tasks is on it', async () => {
    const world = await World.start({ agents: 2, settings: { historyMaxAgeMs: 60_000 } });
    await world.deploy({});
    for (const hostname of world.mesos.hostnames) world.mesos.partition(hostname);
    await world.run(1000);
    expect(world.views.agents({ limit: 10 }).items).toMatchObject([{ mode: 'gone' }]);
    expect(causes(world).filter((cause) => cause === 'left')).toHaveLength(2);
    await world.run(20 * 60_000);
    expect(world.views.agents({ limit: 10 }).items).toEqual([]);
  });

  test('a master that refuses the operator API does not stop scheduling', async () => {
    const world = new World({});
    world.isOperatorApiRefused = true;
    world.startScheduler();
    await world.untilSubscribed();
    await world.deploy({ instances: 3 });
    expect(world.mesos.runningTasks()).toHaveLength(3);
  });

  test("attributes are merged into the host's record, which keeps its mode, and cost no write when unchanged", async () => {
    const world = await World.start({ agents: [{ attributes: 'rack:a;disk:ssd' }] });
    await world.change((commands) => commands.setHostModes(['host-0'], 'draining'));
    world.mesos.replaceAgent('host-0', { attributes: 'rack:b' });
    await world.submit({});
    await world.run(200_000);
    await world.crashAndRestart();
    await world.run(5000);
    expect(world.store.database.hosts.get('host-0')).toEqual({
      agentPorts: expect.any(Object),
      hostname: 'host-0',
      mode: 'draining',
      drain: { sinceMs: expect.any(Number) },
      attributes: { rack: 'b', disk: 'ssd' },
    });
    expect(world.store.writes.filter(({ type }) => type === 'host')).toHaveLength(3);
    expect(world.launched).toEqual([]);
  });
});

test('offers that arrive in parts are neither placed on nor declined until the last part', async () => {
  const world = await World.start({ agents: 6, settings: { offerHoldMs: 0 } });
  await world.run(5000);
  const declines = world.sent('DECLINE').length;
  await world.submit({ instances: 6, placement: 'spread' });
  await world.until(() => world.launched.length === 6);
  expect(new Set(world.launched.map(({ agentId }) => agentId)).size).toBe(6);
  expect(world.sent('DECLINE')).toHaveLength(declines);
});
