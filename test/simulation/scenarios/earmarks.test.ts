import { describe, expect, test } from 'vitest';
import { OPERATOR, World, type WorldOptions } from '../world/world.js';

const AGENT = { resources: 'cpus:2;mem:4096;disk:800;gpus:8;ports:[31000-31007]' };
const SMALL = { name: 'small', kind: 'batch', resources: { cpus: 0.25, mem: 64 }, command: 'sleep 16' };
const URGENT = { priority: 100 };

/** Small batch tasks fill the agents, end one by one, and are followed by more. */
async function busyWorld(options: WorldOptions = {}, fields: object = {}) {
  const world = await World.start({ agents: [AGENT], ...options });
  await fill(world, fields);
  return world;
}

async function fill(world: World, fields: object = {}) {
  const small = { ...SMALL, placement: 'spread', ...fields };
  for (let round = 1; round <= 8; round++) {
    await world.submit({ ...small, instances: round * world.mesos.hostnames.length });
    await world.run(1950);
  }
  await world.submit({ ...small, instances: 100_000 });
  await world.run(1000);
}

const earmarks = (world: World) =>
  world.views
    .agents({ limit: 100 })
    .items.flatMap(({ hostname, earmarks }) => earmarks.map((earmark) => ({ hostname, ...earmark })));

const untilRunning = (world: World, withinMs: number, count = 1, name = 'web') =>
  world.until(() => world.views.job(name).counts.running === count, withinMs);

describe('an earmark gathers room', () => {
  test.each([
    ['cpus', {}, {}],
    ['disk', { resources: { cpus: 0.1, mem: 64, disk: 100 } }, { resources: { cpus: 0.1, mem: 64, disk: 400 } }],
    ['gpus', { resources: { cpus: 0.1, mem: 64, gpus: 1 } }, { resources: { cpus: 0.1, mem: 64, gpus: 4 } }],
    [
      'dynamic ports',
      { resources: { cpus: 0.1, mem: 64 }, ports: [{ name: 'a' }] },
      { resources: { cpus: 0.1, mem: 64 }, ports: ['a', 'b', 'c', 'd'].map((name) => ({ name })) },
    ],
    ['a fixed port', { ports: [{ name: 'a' }] }, { ports: [{ name: 'a', port: 31_007 }] }],
  ])('at once for higher priority, counting %s', async (_what, small, large) => {
    const world = await busyWorld({}, small);
    await world.submit({ ...URGENT, ...large });
    await world.run(50);
    expect(earmarks(world)).toMatchObject([{ job: 'web', cause: 'priority', hostname: 'host-0' }]);
    expect(world.whyText('web')).toContain('Room is being gathered for it on host-0');
    await untilRunning(world, 17_000);
    expect(earmarks(world)).toEqual([]);
  });

  test('after 60 s for work of the same priority', async () => {
    const world = await busyWorld();
    await world.submit({});
    await world.run(59_000);
    expect(earmarks(world)).toEqual([]);
    await world.until(() => earmarks(world).length === 1, 6000);
    expect(earmarks(world)).toMatchObject([{ cause: 'starved' }]);
    await untilRunning(world, 10_000);
  });

  test.each([['prod'], [undefined]])('in one role, for a job with the role %s', async (role) => {
    const world = await busyWorld({ settings: { roles: ['dev', 'prod'] } });
    await world.submit({ ...URGENT, role });
    await untilRunning(world, 40_000);
  });

  test('only where the services leave enough, of disk too', async () => {
    const world = await World.start({ agents: [AGENT, AGENT] });
    const constraints = [['hostname', 'IS', 'host-0']];
    await world.deploy({ name: 'db', resources: { cpus: 0.1, mem: 64, disk: 700 }, constraints });
    await fill(world);
    await world.submit({ ...URGENT, resources: { cpus: 1, mem: 64, disk: 400 } });
    await world.run(50);
    expect(earmarks(world)).toMatchObject([{ hostname: 'host-1' }]);
  });

  test('for many instances of several jobs', async () => {
    const world = await busyWorld({ agents: [AGENT, AGENT, AGENT] });
    for (const name of ['web', 'api']) await world.submit({ ...URGENT, name, instances: 3 });
    await world.until(() => world.mesos.runningTasks().filter(({ job }) => job !== 'small').length === 6, 60_000);
  });
});

describe('the offers that an earmark needs', () => {
  test('are held, so that a rival cannot take them, even when they come in parts', async () => {
    const world = await busyWorld();
    world.mesos.faults.startRival({ holdMs: 600_000 });
    world.mesos.faults.returnInParts({ gapMs: 3000 });
    const revives = world.sent('REVIVE').length;
    await world.submit({ ...URGENT, resources: { cpus: 1, mem: 256 } });
    await world.run(300);
    expect(world.sent('REVIVE').length).toBeGreaterThan(revives);
    await untilRunning(world, 13_000);
  });

  test('are held though no other work waits', async () => {
    const world = await busyWorld();
    await world.change((commands) => commands.scale('small', 8, OPERATOR));
    await world.submit({ ...SMALL, name: 'a', command: 'sleep 10', resources: { cpus: 1, mem: 64 } });
    await world.submit({ ...SMALL, name: 'b', command: 'sleep 20', resources: { cpus: 1, mem: 64 } });
    await untilRunning(world, 20_000, 1, 'b');
    await world.submit({ ...URGENT, resources: { cpus: 2, mem: 64 } });
    await world.run(1000);
    world.mesos.faults.startRival({ holdMs: 600_000 });
    await untilRunning(world, 21_000);
  });

  test('are the only ones that it keeps from other work', async () => {
    const world = await World.start({ agents: [AGENT] });
    const ports = [{ name: 'a', port: 31_000 }];
    await world.submit({ ...SMALL, name: 'holder', command: 'sleep 100', ports });
    await fill(world);
    await world.submit({ ...URGENT, resources: { cpus: 0.25, mem: 64 }, ports });
    const { length } = world.launched;
    await world.run(40_000);
    expect(earmarks(world)).toHaveLength(1);
    expect(world.launched.length - length).toBeGreaterThan(10);
    await untilRunning(world, 45_000);
  });
});

describe('earmarks are granted', () => {
  test.each([
    [0.1, 1],
    [0.5, 2],
  ])('on a share of %d of four agents, which is %i', async (earmarkMaxShare, count) => {
    const world = await busyWorld({ agents: Array(4).fill(AGENT), settings: { earmarkMaxShare } });
    await world.submit({ ...URGENT, instances: 4 });
    await world.run(3000);
    expect(earmarks(world)).toHaveLength(count);
    expect(world.views.overview().earmarks).toBe(count);
  });

  test('in the order of the queue, and higher priority takes the room', async () => {
    const world = await busyWorld();
    await world.submit({ name: 'first', priority: 10 });
    await world.submit({ name: 'second', priority: 10 });
    await world.run(5000);
    expect(earmarks(world)).toMatchObject([{ job: 'first' }]);
    expect(world.whyText('second')).toContain('it is earmarked for first');
    await world.submit(URGENT);
    await untilRunning(world, 5000);
    await untilRunning(world, 10_000, 1, 'first');
    expect(world.views.job('second').counts.running).toBe(0);
  });
});

describe('an earmark ends', () => {
  test.each<[string, (world: World) => unknown]>([
    ['its instance launches elsewhere', ({ mesos }) => mesos.addAgent({})],
    ['its job is stopped', (world) => world.change((commands) => commands.stop('web', OPERATOR))],
    ['its job is scaled down', (world) => world.change((commands) => commands.scale('web', 0, OPERATOR))],
    ['its agent drains', (world) => world.change((commands) => commands.setHostModes(['host-0'], 'draining'))],
    ['its agent leaves', ({ mesos }) => mesos.markGone('host-0')],
  ])('when %s', async (_when, change) => {
    const world = await busyWorld();
    await world.submit(URGENT);
    await world.run(3000);
    expect(earmarks(world)).toHaveLength(1);
    await change(world);
    await world.run(500);
    expect(world.views.overview().earmarks).toBe(0);
    await world.run(2500);
    for (const sinceMs of world.leader!.link.heldOffers.values()) expect(world.time.nowMs - sinceMs).toBeLessThan(2100);
  });

  test("neither at a rescind, nor with the agent's last batch task", async () => {
    const world = await busyWorld();
    world.mesos.faults.returnInParts({ gapMs: 10_000 });
    await world.submit({ ...URGENT, resources: { cpus: 2, mem: 4096 } });
    await world.run(3000);
    const [{ since }] = earmarks(world);
    world.mesos.rescindOffers();
    await world.until(() => world.mesos.runningTasks().length === 0, 16_000);
    await world.run(5000);
    expect(earmarks(world)).toMatchObject([{ since }]);
    await untilRunning(world, 6000);
  });

  test('30 s after the awaited tasks if a rival took their room, and the job then avoids that agent', async () => {
    const world = await busyWorld({ settings: { earmarkTimeoutMs: 120_000 } });
    world.mesos.faults.startRival({ holdMs: 60_000, takes: 'freed' });
    await world.submit(URGENT);
    await world.until(() => world.mesos.runningTasks().length === 0, 17_000);
    await world.run(29_000);
    expect(earmarks(world)).toHaveLength(1);
    await world.until(() => earmarks(world).length === 0, 5000);
    world.mesos.faults.stopRival();
    expect(await world.run(118_000, () => earmarks(world).length > 0)).toBe(false);
    await untilRunning(world, 25_000);
  });

  test('at its timeout: it returns its offers, and is chosen afresh', async () => {
    const world = await World.start({ agents: [AGENT, AGENT], settings: { earmarkTimeoutMs: 60_000 } });
    await world.submit({ ...SMALL, instances: 2, resources: { cpus: 1.5, mem: 64 }, command: 'sleep 1000' });
    await world.run(5000);
    await world.submit(URGENT);
    await world.run(59_000);
    const [first] = earmarks(world);
    expect(first.offerIds).toHaveLength(1);
    await world.run(4000);
    expect(world.sent('DECLINE').flatMap(({ offerIds }) => offerIds)).toContain(first.offerIds[0]);
    expect(earmarks(world)).toMatchObject([{ hostname: expect.not.stringContaining(first.hostname) }]);
  });
});

test.each<[string, (world: World) => unknown]>([
  ['the master', ({ mesos }) => mesos.failOver()],
  ['the scheduler', (world) => world.crashAndRestart()],
])('an earmark is made again after a failover of %s', async (_of, failOver) => {
  const world = await busyWorld();
  await world.submit({ ...URGENT, resources: { cpus: 2, mem: 64 } });
  await world.run(5000);
  await failOver(world);
  await untilRunning(world, 20_000);
});

describe("a service's replacement gets its room back before batch work does", () => {
  async function serviceBesideBatch(fields: object) {
    const world = await World.start({ agents: [AGENT, AGENT] });
    await world.deploy({ instances: 2, ...fields });
    await fill(world, { command: 'sleep 1000' });
    return world;
  }

  test.each(['0s', '1s', '45s'])('after a back-off of %s, on more agents than the cap allows', async (initial) => {
    const world = await serviceBesideBatch({ backoff: { initial } });
    world.mesos.faults.startRival({ holdMs: 600_000 });
    const { length } = world.launched;
    for (const { taskId, job } of world.mesos.runningTasks()) if (job === 'web') world.mesos.faults.endTask({ taskId });
    await world.run(parseInt(initial) * 1000 + 500);
    expect(world.launched.slice(length).map(({ taskId }) => taskId.slice(0, 3))).toEqual(['web', 'web']);
  });

  test('when the scheduler restarts during the back-off', async () => {
    const world = await serviceBesideBatch({ backoff: { initial: '10s' } });
    const { hostname } = world.crashTaskOf('web');
    await world.run(1000);
    await world.crashAndRestart();
    await world.run(1000);
    expect(world.whyText('web')).toContain(`Room is kept for it on ${hostname}`);
    await untilRunning(world, 9000, 2);
  });

  test('in an update that stops the old task first', async () => {
    const update = { maxSurge: 0, maxUnavailable: 1 };
    const world = await serviceBesideBatch({ update });
    world.mesos.faults.returnInParts({ gapMs: 3000 });
    await world.submit({ ...SMALL, name: 'frugal', instances: 100, resources: { cpus: 0.25 }, command: 'sleep 1000' });
    await world.submit({ instances: 2, update, env: { RELEASE: '2' } });
    await world.until(() => world.views.job('web').rollout?.state === 'done', 15_000);
  });

  test('on another agent, if its own is gone', async () => {
    const world = await World.start({ agents: [AGENT, AGENT] });
    await world.deploy({});
    await fill(world);
    world.mesos.markGone(world.hostsOf('web')[0]);
    await world.run(100);
    await untilRunning(world, 15_000);
  });

  test('but keeps no more than that while it backs off', async () => {
    const world = await World.start({ agents: 1 });
    await world.deploy({ backoff: { initial: '30s' } });
    world.crashTaskOf('web');
    await world.run(5000);
    await world.submit({ ...SMALL, instances: 100, command: 'sleep 1000' });
    await untilRunning(world, 1000, 28, 'small');
    await untilRunning(world, 25_000);
  });
});
