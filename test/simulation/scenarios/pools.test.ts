import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World, type WorldOptions } from '../world/world.js';

const FOREVER = 'sleep 1000000';

async function worldWith(pools: object[], options: WorldOptions = {}) {
  const world = await World.start(options);
  await setPools(world, ...pools);
  return world;
}

const setPools = (world: World, ...pools) => world.change((commands) => commands.setPools(pools));
const submitBatch = (world: World, name: string, fields: object, request = {}) =>
  world.submit({ name, kind: 'batch', instances: 100_000, ...fields }, request);
const running = (world: World, name: string) => world.mesos.runningTasks().filter(({ job }) => job === name).length;
const untilRunning = (world: World, name: string, count: number, withinMs?: number) =>
  world.until(() => world.views.job(name).counts.running === count, withinMs);
const usedBy = (world: World, pool: string) => world.views.pool(pool).used;
const earmarksIn = (world: World) => world.views.agents({ limit: 100 }).items.flatMap(({ earmarks }) => earmarks);
const refusal = (code: string, words: string) => ({ code, message: expect.stringContaining(words) });

/** Fills the cluster with the job's tasks a few at a time, so that they do not all end at once. */
async function fillSlowly(world: World, name: string, fields: object, slots: number) {
  for (let round = 1; round <= 8; round++) {
    await submitBatch(world, name, { ...fields, instances: Math.ceil((round * slots) / 8) });
    await world.run(1300);
  }
  await submitBatch(world, name, fields);
}

/** Each pool's mean dominant fraction over a minute, as a part of them all. */
async function partsOf(world: World, pools: string[]) {
  const sums = pools.map(() => 0);
  for (let look = 0; look < 80; look++) {
    await world.run(770);
    pools.forEach((pool, at) => (sums[at] += world.views.pool(pool).dominantFraction));
  }
  return sums.map((sum) => sum / sums.reduce((a, b) => a + b));
}

describe('the tree of pools', () => {
  test('always has the default pool, which takes the jobs that name none', async () => {
    const world = await World.start();
    await world.deploy({});
    expect(world.views.pools({ limit: 10 }).items).toMatchObject([{ name: 'default', share: 1, jobs: 1, tasks: 1 }]);
    expect(world.views.job('web')).toMatchObject({
      pool: 'default',
      spec: expect.not.objectContaining({ pool: 'default' }),
    });
    await expect(world.change((commands) => commands.deletePool('default'))).rejects.toMatchObject({
      code: 'pool-in-use',
    });
    await expect(setPools(world, { name: 'default.a' })).rejects.toMatchObject({ code: 'pool-in-use' });
  });

  test('is stored, and a pool inherits what binds a team from the nearest pool that says it', async () => {
    const world = await worldWith([
      { name: 'eng.ml.gpu', users: ['train'] },
      { name: 'eng', users: ['app'], roles: ['prod'], maxPriority: 5, share: 3 },
      { name: 'eng.ml', maxPriority: 2 },
      { name: 'gone' },
    ]);
    await world.change((commands) => commands.deletePool('gone'));
    await world.crashAndRestart();
    expect(
      world.views.pools({ limit: 10 }).items.map(({ name, share, effective }) => [name, share, effective]),
    ).toEqual([
      ['default', 1, { users: [], roles: [], maxPriority: 0, hostAccess: false }],
      ['eng', 3, { users: ['app'], roles: ['prod'], maxPriority: 5, hostAccess: false }],
      ['eng.ml', 1, { users: ['app'], roles: ['prod'], maxPriority: 2, hostAccess: false }],
      ['eng.ml.gpu', 1, { users: ['train'], roles: ['prod'], maxPriority: 2, hostAccess: false }],
    ]);
  });

  test('takes jobs only in leaves, and keeps a pool that is in use as it is', async () => {
    const world = await worldWith([{ name: 'eng' }, { name: 'eng.ml' }]);
    const remove = (name: string) => world.change((commands) => commands.deletePool(name));
    await expect(world.submit({ pool: 'Eng.ml' })).rejects.toMatchObject(refusal('unknown-pool', 'mean "eng.ml"?'));
    await expect(world.submit({ pool: 'eng' })).rejects.toMatchObject(refusal('unknown-pool', 'such as eng.ml'));
    await expect(setPools(world, { name: 'ops.db' })).rejects.toMatchObject(refusal('unknown-pool', '"ops"'));
    await world.submit({ pool: 'eng.ml' });
    await expect(remove('eng')).rejects.toMatchObject(refusal('pool-in-use', 'children: eng.ml'));
    await expect(remove('eng.ml')).rejects.toMatchObject(refusal('pool-in-use', '1 job (web)'));
    await expect(setPools(world, { name: 'eng.ml.a' })).rejects.toMatchObject(refusal('pool-in-use', '1 job (web)'));
    await world.change((commands) => commands.delete('web', OPERATOR));
    await world.run(5000);
    await remove('eng.ml');
    await world.deploy({ pool: 'eng' });
  });

  test("refuses children's reservations above their parent's, and then changes no pool at all", async () => {
    const reserving = (name: string, cpus: number) => ({ name, reservation: { cpus } });
    const world = await worldWith([reserving('eng', 0.3), reserving('eng.a', 0.1), reserving('eng.b', 0.2)]);
    for (const pool of [reserving('eng.c', 0.1), reserving('eng', 0.2), { name: 'eng' }]) {
      await expect(setPools(world, { name: 'new' }, pool)).rejects.toMatchObject(
        refusal('invalid-pool', 'children of eng'),
      );
    }
    expect(world.views.pools({ limit: 10 }).total).toBe(4);
    await setPools(world, reserving('eng.a', 0.2), reserving('eng.b', 0.1));
  });
});

describe('a limit', () => {
  test('stops launches in its pool and below it, and wakes them as tasks end or it rises', async () => {
    const world = await worldWith([
      { name: 'eng', limit: { cpus: 5 } },
      { name: 'eng.a', limit: { mem: 128 } },
      { name: 'eng.b' },
    ]);
    await world.submit({ name: 'a', pool: 'eng.a', instances: 4 });
    await world.run(2000);
    await submitBatch(world, 'b', { pool: 'eng.b', instances: 9, command: 'sleep 100' });
    await world.run(90_000);
    expect([running(world, 'a'), running(world, 'b')]).toEqual([2, 3]);
    expect(world.views.pool('eng')).toMatchObject({ used: { cpus: 5 }, pendingInstances: 8, limitedInstances: 8 });
    expect(world.whyText('a')).toContain(
      '2 instances wait, because its pool eng.a has a limit of 128 MiB of mem and uses 128',
    );
    expect(world.whyText('b')).toContain('the pool eng above its pool eng.b has a limit of 5 cpus and uses 5');
    expect(world.whyText('b')).toContain('The jobs that use the cpus of eng are b (3) and a (2).');
    await world.until(() => world.views.job('b').counts.succeeded === 3);
    await untilRunning(world, 'b', 3, 2500);
    await setPools(world, { name: 'eng' }, { name: 'eng.a' });
    await world.until(() => running(world, 'a') === 4 && running(world, 'b') === 6, 2500);
  });

  test('makes the work that it stops want no offers and get no earmark', async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 2 } }]);
    await submitBatch(world, 'low', { pool: 'a' });
    await world.run(2000);
    await world.submit({ pool: 'a', priority: 9 });
    await world.run(10_000);
    const calls = world.calls.length;
    await world.run(120_000, () => earmarksIn(world).length > 0);
    expect(earmarksIn(world)).toEqual([]);
    expect(world.calls.filter(({ type }) => type === 'SUPPRESS' || type === 'REVIVE').at(-1)?.type).toBe('SUPPRESS');
    expect(world.calls.slice(calls).filter(({ type }) => type !== 'RECONCILE')).toEqual([]);
  });

  test('counts any scalar, and lets work that needs none of it through', async () => {
    const world = await worldWith([{ name: 'a', limit: { licences: 2, gpus: 0 } }], {
      agents: [{ resources: 'cpus:16;mem:4096;gpus:2;licences:8' }],
    });
    await submitBatch(world, 'licensed', { pool: 'a', priority: 1, resources: { cpus: 1, licences: 1 } });
    await submitBatch(world, 'gpu', { pool: 'a', priority: 1, resources: { cpus: 1, gpus: 1 } });
    await world.deploy({ pool: 'a', instances: 3 });
    expect([running(world, 'licensed'), running(world, 'gpu')]).toEqual([2, 0]);
    expect(world.whyText('gpu')).toContain('a limit of 0 gpus, and one task needs 1. Raise the limit, ask for less');
  });

  test('does not count revocable cpus', async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 1, mem: 192 } }], {
      agents: [{ resources: 'cpus:8;mem:4096', revocable: 'cpus:8' }],
    });
    await submitBatch(world, 'spare', { pool: 'a', revocable: true });
    await world.run(5000);
    expect([running(world, 'spare'), usedBy(world, 'a')]).toEqual([3, { cpus: 0, mem: 192 }]);
  });

  test('counts a task that is out of reach until it is given up', async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 1 } }]);
    await submitBatch(world, 'two', { pool: 'a', instances: 2, retries: 1, replaceUnreachableAfter: '30s' });
    await untilRunning(world, 'two', 1);
    world.mesos.partition(world.hostsOf('two')[0], 0);
    await world.run(25_000);
    expect([world.launched.length, usedBy(world, 'a').cpus]).toEqual([1, 1]);
    await world.until(() => world.launched.length === 2, 15_000);
  });

  test('kills nothing when it is lowered, and calls off a launch that is under way', async () => {
    const world = await worldWith([{ name: 'a' }]);
    await world.deploy({ pool: 'a', instances: 4 });
    world.workers.buildMs = [500, 500];
    await world.submit({ pool: 'a', instances: 6 });
    await world.until(() => usedBy(world, 'a').cpus === 6);
    await setPools(world, { name: 'a', limit: { cpus: 2 } });
    await world.run(60_000);
    expect([world.launched.length, running(world, 'web'), world.sent('KILL')]).toEqual([4, 4, []]);
  });

  test('holds after a failover, from the first offer on', async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 5 } }]);
    await submitBatch(world, 'many', { pool: 'a' });
    await submitBatch(world, 'capped', { maxRunning: 2 });
    await world.run(3000);
    await world.crashAndRestart();
    expect(usedBy(world, 'a')).toEqual({ cpus: 5, mem: 320 });
    await world.run(30_000);
    expect(world.launched).toHaveLength(7);
  });

  test('is no room to a rollout, which goes in place and keeps its headroom from other work', async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 3 } }]);
    await world.deploy({ pool: 'a', instances: 3 });
    await submitBatch(world, 'greedy', { pool: 'a' });
    const next = { pool: 'a', instances: 3, env: { RELEASE: '2' } };
    expect(world.plan(jobWith(next)).summary).toContain('The limit of its pool a leaves no room for an extra task.');
    await world.submit(next);
    await world.until(() => world.views.job('web').rollout?.state === 'done', 40_000);
    expect([running(world, 'web'), world.hostsOf('greedy')]).toEqual([3, []]);
  });

  test.each([{}, { maxSurge: 0, maxUnavailable: 1 }])(
    'lets a service that it keeps below its count update, one task at a time, with %j',
    async (update) => {
      const world = await worldWith([{ name: 'a', limit: { cpus: 3 } }]);
      const service = { pool: 'a', instances: 5, update };
      await world.submit(service);
      await untilRunning(world, 'web', 3);
      await world.run(30_000);
      await submitBatch(world, 'greedy', { pool: 'a' });
      await world.submit({ ...service, env: { RELEASE: '2' } });
      await world.until(() => {
        expect(running(world, 'web')).toBeGreaterThanOrEqual(2);
        return world.views.job('web').rollout?.state === 'done';
      }, 120_000);
      expect(world.views.job('web')).toMatchObject({ version: 2, counts: { running: 3 }, rollout: { outdated: 0 } });
      expect(world.sent('KILL')).toHaveLength(3);
    },
  );

  test('counts a surge, and holds up an update and a drain that may not stop a task first', async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 3 } }]);
    const service = { pool: 'a', instances: 2, update: { maxUnavailable: 0 } };
    await world.deploy(service);
    await world.submit({ ...service, env: { RELEASE: '2' } });
    await world.until(() => usedBy(world, 'a').cpus === 3, 2000);
    await world.until(() => world.views.job('web').rollout?.state === 'done');
    await setPools(world, { name: 'a', limit: { cpus: 2 } });
    const [{ hostname }] = world.mesos.runningTasks();
    await world.change((commands) => commands.setHostModes([hostname], 'draining'));
    await world.run(60_000);
    expect(world.sent('KILL')).toHaveLength(2);
    expect(world.views.host(hostname).holdups).toMatchObject([
      { cause: 'nowhere-to-go', detail: expect.stringContaining('its pool a has a limit of 2 cpus') },
    ]);
  });

  test("keeps a service's headroom through a crash and a drain", async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 2 } }]);
    await world.deploy({ pool: 'a', instances: 2, backoff: { initial: '5s' } });
    await submitBatch(world, 'greedy', { pool: 'a' });
    world.crashTaskOf('web');
    await world.run(2000);
    expect(world.whyText('greedy')).toContain('what the limit of its pool a leaves is kept for web');
    await untilRunning(world, 'web', 2, 6000);
    const [{ hostname }] = world.mesos.runningTasks();
    await world.change((commands) => commands.setHostModes([hostname], 'draining'));
    await world.until(() => world.views.host(hostname).serviceTasks === 0, 30_000);
    await untilRunning(world, 'web', 2, 5000);
    expect(world.hostsOf('greedy')).toEqual([]);
  });

  test.each([
    ['of a higher priority', { priority: 1 }, 20_000],
    ['of the same priority', {}, 80_000],
    ['of a sibling pool', { pool: 'eng.b' }, 25_000],
  ])(
    'gathers headroom for a large task %s, which small ones would overtake for ever',
    async (_what, fields, withinMs) => {
      const world = await worldWith([{ name: 'eng', limit: { cpus: 8 } }, { name: 'eng.a' }, { name: 'eng.b' }]);
      await fillSlowly(world, 'small', { pool: 'eng.a', command: 'sleep 11' }, 8);
      await world.submit({ pool: 'eng.a', resources: { cpus: 4 }, ...fields });
      await untilRunning(world, 'web', 1, withinMs);
      await untilRunning(world, 'small', 4, 5000);
    },
  );

  test('keeps nothing for a task that services or the agents leave no room for', async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 8 } }]);
    await world.deploy({ pool: 'a', instances: 5 });
    await fillSlowly(world, 'small', { pool: 'a', command: 'sleep 11' }, 3);
    await world.submit({ name: 'large', pool: 'a', priority: 1, resources: { cpus: 4 } });
    await world.submit({ name: 'picky', pool: 'a', priority: 1, constraints: [['rack', 'IS', 'none']] });
    await world.run(30_000);
    await untilRunning(world, 'small', 3, 3000);
  });

  test('leaves a job that spreads spread', async () => {
    const world = await worldWith([{ name: 'a', limit: { cpus: 3 } }]);
    await world.submit({ pool: 'a', instances: 100 });
    await untilRunning(world, 'web', 3);
    expect(new Set(world.hostsOf('web')).size).toBe(3);
  });
});

describe('maxRunning', () => {
  test("caps a batch job's tasks, overrides included, and changing it restarts nothing", async () => {
    const world = await World.start();
    const job = { instances: 12, command: 'sleep 10', overrides: { '0-3': { env: { A: 'b' } } } };
    expect(world.plan(jobWith({ ...job, kind: 'batch', maxRunning: 3 })).summary).toContain('At most 3 tasks');
    await submitBatch(world, 'few', { ...job, maxRunning: 3 });
    await world.run(5000);
    expect(running(world, 'few')).toBe(3);
    expect(world.whyText('few')).toContain(
      '9 instances wait, because its maxRunning is 3, and 3 tasks have yet to end.',
    );
    await submitBatch(world, 'few', { ...job, maxRunning: 5 });
    await untilRunning(world, 'few', 5, 2500);
    await submitBatch(world, 'few', { ...job, maxRunning: 2 });
    await world.until(() => world.views.job('few').status === 'succeeded', 60_000);
    expect([world.launched.length, world.sent('KILL')]).toEqual([12, []]);
  });
});

describe('pools take turns', () => {
  const AGENTS = Array.from({ length: 10 }, () => ({ resources: 'cpus:8;mem:8192' }));
  const SHARES = [{ name: 'one' }, { name: 'three', share: 3 }];
  const task = (cpus: number, mem: number) => ({ resources: { cpus, mem }, command: 'sleep 11' });

  test.each([
    ['equal tasks', task(1, 64), task(1, 64)],
    ['larger tasks in the larger share', task(1, 64), task(4, 64)],
    ['larger tasks in the smaller share', task(4, 64), task(1, 64)],
    ['tasks that are short of memory', task(0.1, 1024), task(0.5, 2048)],
    ['a priority in the smaller share', { ...task(1, 64), priority: 100 }, task(2, 64)],
  ])('so that shares of 1 and 3 settle at a quarter and three quarters, with %s', async (_what, one, three) => {
    const world = await worldWith(SHARES, { agents: AGENTS });
    await fillSlowly(world, 'first', { pool: 'one', ...one }, one.resources.cpus === 4 ? 20 : 80);
    await submitBatch(world, 'filler', { pool: 'one', ...one, priority: -1 });
    await submitBatch(world, 'second', { pool: 'three', ...three });
    await world.run(120_000);
    const [part] = await partsOf(world, ['one', 'three']);
    // The largest task is a twentieth of the cluster.
    expect(Math.abs(part - 0.25)).toBeLessThan(0.05);
  });

  test.each([
    ['the cluster', { resources: 'cpus:500;mem:512000' }, {}, { cpus: 1, mem: 64 }, [250, 750]],
    ['its gpus', { resources: 'cpus:500;mem:512000;gpus:8' }, {}, { cpus: 0.01, mem: 1, gpus: 1 }, [4, 12]],
    ["their parent's limit", { resources: 'cpus:50000;mem:5120000' }, { cpus: 40 }, { cpus: 1, mem: 64 }, [10, 30]],
  ])('when all of %s comes free at once', async (_what, agent, limit, resources, counts) => {
    const pools = [{ name: 'eng', limit }, { name: 'eng.one' }, { name: 'eng.three', share: 3 }];
    const world = await worldWith(pools, { agents: [agent, agent] });
    await world.change((commands) => commands.setLaunchesPaused(true));
    for (const name of ['one', 'three']) await submitBatch(world, name, { pool: `eng.${name}`, resources });
    await world.change((commands) => commands.setLaunchesPaused(false));
    await world.run(10_000);
    expect([running(world, 'one'), running(world, 'three')]).toEqual(counts);
  });

  /** All the jobs wait before the first is placed. */
  async function raceIn(pools: object[], jobs: Record<string, object>, agent = 'cpus:24;mem:65536') {
    const world = await worldWith(pools, { agents: [{ resources: agent }] });
    await world.change((commands) => commands.setLaunchesPaused(true));
    for (const [name, fields] of Object.entries(jobs)) await submitBatch(world, name, fields);
    await world.change((commands) => commands.setLaunchesPaused(false));
    await world.run(5000);
    return { world, counts: Object.keys(jobs).map((name) => running(world, name)) };
  }

  test('from the top of the tree down, so more children or more jobs gain nothing', async () => {
    const pools = ['a', 'a.x', 'a.y', 'b'].map((name) => ({ name }));
    const jobs = { x: { pool: 'a.x' }, y1: { pool: 'a.y' }, y2: { pool: 'a.y' }, b: { pool: 'b' } };
    expect((await raceIn(pools, jobs)).counts).toEqual([6, 3, 3, 12]);
  });

  test('by the resource of which each uses the most', async () => {
    const jobs = {
      a: { pool: 'a', resources: { cpus: 1, mem: 4096 } },
      b: { pool: 'b', resources: { cpus: 3, mem: 1024 } },
    };
    expect((await raceIn([{ name: 'a' }, { name: 'b' }], jobs, 'cpus:9;mem:18432')).counts).toEqual([3, 2]);
  });

  test('with priority counting only within a pool', async () => {
    const jobs = { low: { pool: 'a' }, high: { pool: 'a', priority: 9 }, other: { pool: 'b', priority: -9 } };
    const { world, counts } = await raceIn([{ name: 'a' }, { name: 'b' }], jobs);
    expect(counts).toEqual([0, 12, 12]);
    expect(earmarksIn(world).map(({ job }) => job)).not.toContain('other');
  });

  test('with those under their reservation first, and the least filled of those', async () => {
    const pools = [
      { name: 'big', share: 100 },
      { name: 'a', reservation: { cpus: 12 } },
      { name: 'b', reservation: { cpus: 24 } },
    ];
    const { world, counts } = await raceIn(pools, { big: { pool: 'big' }, a: { pool: 'a' }, b: { pool: 'b' } });
    expect(counts).toEqual([0, 8, 16]);
    expect(world.whyText('big')).toMatch(/goes first to the pools [ab] and [ab]: [ab] is under its reservation/);
  });

  test('with a reservation putting only the work first that uses it', async () => {
    const pools = [{ name: 'ml', reservation: { gpus: 4 } }, { name: 'web' }];
    const jobs = { cpu: { pool: 'ml' }, web: { pool: 'web' } };
    expect((await raceIn(pools, jobs, 'cpus:24;mem:65536;gpus:4')).counts).toEqual([12, 12]);
  });

  test('and an idle reservation is lent, and comes back as tasks end', async () => {
    const world = await worldWith([
      { name: 'a', reservation: { cpus: 20 } },
      { name: 'b', reservation: { cpus: 2 } },
    ]);
    await submitBatch(world, 'borrower', { pool: 'b', command: 'sleep 30' });
    await untilRunning(world, 'borrower', 24);
    await submitBatch(world, 'owner', { pool: 'a', instances: 20, command: FOREVER });
    await world.run(5000);
    expect(world.whyText('owner')).toContain(
      'What it left idle was lent to the pool b, and comes back only as their tasks end.',
    );
    expect(world.whyText('borrower')).toContain('is 2 cpus. It uses all of that, and borrows 22 more');
    await untilRunning(world, 'owner', 20, 30_000);
    expect(world.sent('KILL')).toEqual([]);
  });

  test('and why names the pools that go first', async () => {
    const world = await worldWith(SHARES);
    await submitBatch(world, 'first', { pool: 'one' });
    await untilRunning(world, 'first', 24);
    await submitBatch(world, 'second', { pool: 'three' });
    await world.run(3000);
    expect(world.whyText('first')).toContain(
      'goes first to the pool three: three uses 0% of the cluster with a share of 3, and one uses 100% of the cluster with a share of 1.',
    );
    expect(world.whyText('second')).not.toContain('goes first');
  });
});

describe('moving a job', () => {
  test("restarts nothing and takes its usage along, and the new pool's limit kills nothing", async () => {
    const world = await worldWith([
      { name: 'a', limit: { cpus: 3 } },
      { name: 'b', limit: { cpus: 1 } },
    ]);
    await world.deploy({ pool: 'a', instances: 3 });
    await submitBatch(world, 'next', { pool: 'a' });
    expect(world.plan(jobWith({ pool: 'b', instances: 3 })).summary).toBe(
      'Restarts nothing. Moves the job from the pool a to b. Its tasks take b past its limit of 1 cpus. None is killed, but new ones wait.',
    );
    await world.submit({ pool: 'b', instances: 3 });
    await untilRunning(world, 'next', 3, 2500);
    await world.crashAndRestart();
    await world.run(10_000);
    expect([usedBy(world, 'a').cpus, usedBy(world, 'b').cpus, world.sent('KILL')]).toEqual([3, 3, []]);
    expect(world.views.jobs({ limit: 10, pool: 'b' }).items).toMatchObject([{ name: 'web', pool: 'b' }]);
  });

  test.each([{ pool: 'a' }, { preemptible: true }, { disruption: { minRuntime: '1m' } }])(
    'or changing only %j tries no failed update again',
    async (change) => {
      const world = await worldWith([{ name: 'a' }]);
      await world.deploy({ instances: 2 });
      const broken = { instances: 2, command: 'exit 1', update: { maxFailures: 1, autoRollback: false } };
      await world.submit(broken);
      await world.until(() => world.views.job('web').rollout?.state === 'failed');
      expect(await world.submit({ ...broken, ...change })).toMatchObject({ job: { rollout: { state: 'failed' } } });
    },
  );

  test.each([{}, { start: true }])('or changing how it shares runs no finished job again, with %j', async (request) => {
    const world = await worldWith([{ name: 'a' }]);
    const job = { instances: 1, command: 'true' };
    await submitBatch(world, 'done', job);
    await world.until(() => world.views.job('done').status === 'succeeded');
    for (const change of [
      { pool: 'a' },
      { preemptible: false },
      { disruption: { minRuntime: '1m' } },
      { maxRunning: 1 },
    ]) {
      expect(await submitBatch(world, 'done', Object.assign(job, change), request)).toMatchObject({
        action: 'update',
        job: { status: 'succeeded', execution: 1, spec: change },
      });
    }
    await expect(
      submitBatch(world, 'done', { ...job, pool: 'default', instances: 2 }, { start: true }),
    ).rejects.toMatchObject({
      code: 'ambiguous-change',
    });
  });

  test.each([
    ['is gone', (commands) => commands.deletePool('a')],
    ['has children', (commands) => commands.setPools([{ name: 'a.child' }])],
  ])('out of a pool that then %s stops a rollback by hand, but not an automatic one', async (_what, spoil) => {
    const world = await worldWith([{ name: 'a' }, { name: 'b' }]);
    await world.deploy({ pool: 'a' });
    await world.submit({ pool: 'b', command: 'exit 1' });
    await world.change(spoil);
    await expect(world.change((commands) => commands.rollBack('web', 1, OPERATOR))).rejects.toMatchObject(
      refusal('unknown-pool', 'with "pool: b" instead'),
    );
    await world.until(() => world.views.job('web').rollout?.kind === 'rollback');
    expect(world.views.job('web')).toMatchObject({ pool: 'b', spec: { pool: 'b', command: FOREVER } });
  });
});
