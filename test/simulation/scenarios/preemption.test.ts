import { policyOf } from '@paceline/jobspec';
import type { PreemptionEntry } from '@paceline/planner';
import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World, type WorldOptions } from '../world/world.js';

const cpus = (count: number) => ({ resources: { cpus: count, mem: 64 } });
const LOW = { name: 'low', kind: 'batch', retries: 1, instances: 8 };
const URGENT = { priority: 10, ...cpus(2) };

/** One agent of 8 cpus, unless the options say otherwise. */
const start = (settings: WorldOptions['settings'] = {}, options: WorldOptions = {}) =>
  World.start({ agents: 1, ...options, settings: { preemption: 'all', ...settings } });

async function run(world: World, fields: object, count?: number) {
  const { name, instances } = (await world.submit({ ...LOW, ...fields })).job;
  await untilRunning(world, name, count ?? instances);
  await world.run(2000);
}

async function fullWorld(fields: object = {}, settings: WorldOptions['settings'] = {}) {
  const world = await start(settings);
  await run(world, fields, 8);
  return world;
}

const untilRunning = (world: World, name: string, count = 1, withinMs = 60_000) =>
  world.until(() => world.views.job(name).counts.running === count, withinMs);
const entries = (world: World) =>
  [...world.store.database.log.values()].filter(({ kind }) => kind === 'preemption') as PreemptionEntry[];
const victims = (world: World) =>
  entries(world).flatMap((entry) => entry.victims.map(({ taskId }) => taskId.replace(/-\d+$/, '')));
const outcomes = (world: World) => entries(world).map(({ outcome }) => outcome);
const untilPreempted = (world: World) => world.until(() => entries(world).length > 0, 45_000);
const setPools = (world: World, ...pools) => world.change((commands) => commands.setPools(pools));

async function placeUrgent(world: World, fields: object = {}) {
  const { instances } = (await world.submit({ ...URGENT, ...fields })).job;
  await untilRunning(world, 'web', instances);
  await world.run(100);
}

async function expectNoVictim(world: World, fields: object, words: string) {
  await world.submit({ ...URGENT, ...fields });
  await world.run(60_000);
  expect(world.sent('KILL')).toEqual([]);
  expect(world.whyText('web')).toContain(words);
}

describe('who may be preempted', () => {
  test.each([
    [{ kind: 'batch', retries: 1 }, true],
    [{ kind: 'batch' }, false],
    [{ kind: 'batch', retries: 1, replaceUnreachableAfter: 'never' }, false],
    [{ kind: 'batch', retries: 1, preemptible: false }, false],
    [{}, false],
    [{ preemptible: true }, true],
  ])('a job with %j: %s', (fields, preemptible) => {
    expect(policyOf(jobWith(fields)).preemptible).toBe(preemptible);
  });

  test('nobody while preemption is off, and changing the keys restarts nothing', async () => {
    const world = await fullWorld({ kind: 'service', retries: undefined }, { preemption: 'off' });
    await world.submit({ name: 'low', instances: 8, preemptible: true, disruption: { maxUnavailable: 2 } });
    await expectNoVictim(world, {}, 'It may not preempt low, since the setting `preemption` is off.');
  });

  test('nobody of the same priority, or of another pool', async () => {
    await expectNoVictim(await fullWorld({ priority: 10 }), {}, 'has a priority below 10');
    const world = await fullWorld();
    await setPools(world, { name: 'eng', share: 100 });
    await expectNoVictim(world, { pool: 'eng' }, 'the pool eng has no reservation for it');
  });

  test('no task before its minRuntime', async () => {
    const world = await fullWorld({ disruption: { minRuntime: '90s' } });
    await expectNoVictim(world, {}, 'disruption.minRuntime of 90 s');
    await untilRunning(world, 'web', 1, 40_000);
  });
});

describe('a preemption by priority', () => {
  test('waits for preemptAfter, takes the youngest, and costs the victims nothing', async () => {
    const world = await fullWorld();
    expect(world.plan(jobWith(URGENT)).summary).toMatch(/would preempt 2 tasks of low: low-7-\d+ on host-0 and low-6-/);
    await world.submit(URGENT);
    await world.run(29_000);
    expect(world.sent('KILL')).toEqual([]);
    expect(world.whyText('web')).toMatch(/It may preempt in [123] s/);
    await untilRunning(world, 'web', 1, 8000);
    await world.run(100);
    expect(entries(world)).toMatchObject([{ job: 'web', instance: 0, reason: 'priority', outcome: 'placed' }]);
    expect(victims(world)).toEqual(['low-7', 'low-6']);
    expect(world.store.database.preemptions.size).toBe(0);
    expect(world.views.preemptionCounts()).toMatchObject({ victims: { priority: 2 }, outcomes: { placed: 1 } });
    expect(world.views.job('low')).toMatchObject({ restarts: 0, lastFailure: undefined, counts: { pending: 2 } });
    expect(world.whyText('low')).toMatch(/low-6-\d+ was preempted for web/);
    await world.change((commands) => commands.delete('web', OPERATOR));
    await untilRunning(world, 'low', 8, 4000);
  });

  test('takes the lowest priority before the fewest, and the fewest before the youngest', async () => {
    const world = await start();
    await run(world, { name: 'large', instances: 1, priority: 1, ...cpus(3) });
    await run(world, { name: 'pair', instances: 1, ...cpus(2) });
    await run(world, { instances: 3 });
    await placeUrgent(world, cpus(3));
    expect(victims(world).sort()).toEqual(['low-2', 'pair-0']);
  });

  test('counts on free room that was declined long ago, and so kills no more than it must', async () => {
    const world = await start();
    await run(world, { instances: 6 });
    await placeUrgent(world, cpus(3));
    expect(victims(world)).toEqual(['low-5']);
  });

  test('lets several instances share the room of one victim', async () => {
    const world = await start({}, { agents: 2 });
    await run(world, { instances: 4, command: 'slow-to-stop', ...cpus(4) });
    await placeUrgent(world, { instances: 4, ...cpus(1) });
    expect(victims(world)).toHaveLength(1);
  });

  test('takes all that it needs from the lowest job, though that is on one agent', async () => {
    const world = await start({}, { agents: 2 });
    await run(world, { name: 'mid', priority: 5, constraints: [['hostname', 'IS', 'host-0']] });
    await run(world, {});
    await placeUrgent(world, { instances: 4 });
    expect(victims(world).filter((id) => id.startsWith('low'))).toHaveLength(8);
    expect(outcomes(world)).toEqual(Array(4).fill('placed'));
  });

  test('takes the task that has its fixed port', async () => {
    const world = await start({}, { agents: [{ resources: 'cpus:8;mem:4096;ports:[31000-31009]' }] });
    const ports = [{ name: 'http', port: 31_005 }];
    await run(world, { name: 'holder', instances: 1, ports });
    await run(world, { instances: 7 });
    await placeUrgent(world, { ports, ...cpus(1) });
    expect(victims(world)).toEqual(['holder-0']);
  });

  test('keeps to its constraints', async () => {
    const world = await start({}, { agents: 2 });
    await run(world, { instances: 16 });
    await world.submit({ ...URGENT, instances: 3, constraints: [['hostname', 'UNIQUE']] });
    await world.run(90_000);
    expect(
      entries(world)
        .map(({ hostname }) => hostname)
        .sort(),
    ).toEqual(['host-0', 'host-1']);
    expect(outcomes(world)).toEqual(['placed', 'placed']);
  });

  test("makes room under its pool's limit, which the victims do not get back", async () => {
    const world = await start();
    await setPools(world, { name: 'eng', limit: { cpus: 4 } });
    await run(world, { pool: 'eng', instances: 20, command: 'slow-to-stop' }, 4);
    await placeUrgent(world, { pool: 'eng' });
    expect([victims(world).length, outcomes(world)]).toEqual([2, ['placed']]);
  });

  test('kills nobody where the victims would not be enough', async () => {
    const world = await start();
    await world.deploy({ name: 'db', ...cpus(5) });
    await run(world, { instances: 3 });
    await expectNoVictim(world, cpus(4), 'only where those on one agent make enough room');
  });

  test('kills nobody whose room is reserved for another role', async () => {
    const agents = [{ resources: 'cpus(a):4;mem(a):2048;cpus(b):4;mem(b):2048' }];
    const world = await start({ roles: ['a', 'b'] }, { agents });
    await world.deploy({ name: 'db', role: 'a', ...cpus(4) });
    await run(world, { role: 'b', instances: 4 });
    await expectNoVictim(world, { role: 'a' }, 'only where those on one agent make enough room');
  });

  test('keeps the room from work in another role, to which Mesos may offer it', async () => {
    const world = await start({ roles: ['a', 'b'] });
    await run(world, { role: 'a', instances: 100 }, 8);
    await placeUrgent(world, { role: 'b', instances: 3 });
    expect(victims(world)).toHaveLength(6);
  });
});

describe('the limits of preemption', () => {
  const SERVICE = { kind: 'service', retries: undefined, preemptible: true };

  test('a service loses one instance by default, and none while another is down', async () => {
    const world = await fullWorld(SERVICE);
    await world.submit({ ...URGENT, instances: 3, ...cpus(1) });
    await world.run(120_000);
    expect(victims(world)).toHaveLength(1);
    expect(world.whyText('web')).toContain(
      'low can lose no task: its disruption.maxUnavailable is 1, and 1 instance is down.',
    );
    await expectNoVictim(await fullWorld({ ...SERVICE, instances: 9 }), cpus(1), 'low can lose no task');
  });

  test('a percentage is rounded down', async () => {
    const world = await fullWorld({ disruption: { maxUnavailable: '45%' } });
    await world.submit({ ...URGENT, instances: 8, ...cpus(1) });
    await world.run(120_000);
    expect(victims(world)).toHaveLength(3);
  });

  test('preemptionsPerMinute holds across a takeover', async () => {
    const world = await fullWorld({}, { preemptionsPerMinute: 3, preemptAfterMs: 1000 });
    await world.submit({ ...URGENT, instances: 6, ...cpus(1) });
    await world.run(10_000);
    await world.crashAndRestart();
    await world.run(30_000);
    expect(victims(world)).toHaveLength(3);
    expect(world.whyText('web')).toContain('`preemptionsPerMinute` (3) is used up');
    await untilRunning(world, 'web', 6);
  });

  test("a victim's wait does not fail its job's update", async () => {
    const update = { deadline: '1m', minReady: '10s', maxSurge: 0, maxUnavailable: 1 };
    const low = { ...LOW, ...SERVICE, update };
    const world = await fullWorld(low);
    await placeUrgent(world, cpus(1));
    await world.submit({ ...low, env: { RELEASE: '2' } });
    await world.run(180_000);
    await world.change((commands) => commands.delete('web', OPERATOR));
    await world.until(() => world.views.job('low').rollout?.state !== 'rolling', 180_000);
    expect([victims(world).length, world.warnings]).toEqual([1, []]);
  });
});

describe('reclaiming', () => {
  async function lentWorld(fields: object = {}, mlCpus = 2) {
    const world = await start({ preemption: 'reclaim' });
    await setPools(world, { name: 'web', reservation: { cpus: 4 } }, { name: 'ml', reservation: { cpus: mlCpus } });
    await world.submit({ ...LOW, pool: 'ml', priority: 50, instances: 100, ...fields });
    await world.run(5000);
    return world;
  }

  test('takes back a reservation whatever the priorities, and no more', async () => {
    const world = await lentWorld();
    await world.submit({ pool: 'web', instances: 6, preemptible: true });
    await world.run(120_000);
    expect(entries(world).map(({ reason, outcome }) => [reason, outcome])).toEqual(
      Array(4).fill(['reclaim', 'placed']),
    );
    expect(world.whyText('web')).toContain('would take the pool web past its reservation');
  });

  test('leaves the lender its own reservation', async () => {
    const world = await lentWorld({}, 6);
    await world.submit({ pool: 'web', instances: 4 });
    await world.run(120_000);
    expect(world.views.job('low').counts.running).toBe(6);
  });

  test('lends no reservation to work that is not preemptible', async () => {
    const world = await lentWorld({ preemptible: false });
    expect(world.views.job('low').counts.running).toBe(4);
    expect(world.whyText('low')).toContain('may not borrow what another pool has reserved');
    await setPools(world, { name: 'web', reservation: { cpus: 3 } });
    await untilRunning(world, 'low', 5, 8000);
    await world.submit({ ...LOW, pool: 'ml', priority: 50, instances: 100 });
    await untilRunning(world, 'low', 8, 8000);
  });
});

describe('the room of a preemption', () => {
  async function preemptingWorld(fields: object = {}) {
    const world = await start();
    await run(world, { name: 'slow', instances: 1, command: 'slow-to-stop', killGracePeriod: '20s', ...cpus(4) });
    await run(world, { instances: 100, ...fields }, 4);
    await world.submit({ ...URGENT, ...cpus(6) });
    await untilPreempted(world);
    return world;
  }

  test('goes to no other task, whatever its priority, while the victims end at different times', async () => {
    const world = await preemptingWorld();
    await world.submit({ name: 'boss', priority: 99 });
    await world.run(1000);
    expect(world.whyText('web')).toMatch(
      /Instance 0 has preempted .* on host-0 by its priority, and waits for 1 task to end/,
    );
    await untilRunning(world, 'web', 1, 10_000);
    expect(world.hostsOf('boss')).toEqual([]);
    expect(world.hostsOf('low')).toHaveLength(4);
  });

  test.each([0, 500, 2500])('is still kept by a leader that takes over after %i ms', async (afterMs) => {
    const world = await preemptingWorld();
    await world.run(afterMs);
    await world.crashAndRestart();
    await untilRunning(world, 'web', 1, 15_000);
    await world.run(100);
    expect([victims(world).length, outcomes(world), world.hostsOf('low').length]).toEqual([3, ['placed'], 4]);
  });

  test('is kept past earmarkTimeout for a victim that may take longer to end', async () => {
    const world = await start({ earmarkTimeoutMs: 60_000 });
    await run(world, {
      kind: 'service',
      retries: undefined,
      preemptible: true,
      instances: 1,
      killDelay: '3m',
      ...cpus(8),
    });
    await world.submit(URGENT);
    await untilRunning(world, 'web', 1, 240_000);
    await world.run(100);
    expect(outcomes(world)).toEqual(['placed']);
  });

  test('is still kept when the first launch into it is called off', async () => {
    const world = await preemptingWorld();
    world.workers.deathRate = 1;
    await world.run(5000);
    world.workers.deathRate = 0;
    await untilRunning(world, 'web', 1, 10_000);
    expect(world.hostsOf('low')).toHaveLength(4);
  });

  test('is given up when the instance stops waiting, or launches elsewhere', async () => {
    const stopped = await preemptingWorld();
    await stopped.change((commands) => commands.stop('web', OPERATOR));
    await untilRunning(stopped, 'low', 4, 5000);
    const moved = await preemptingWorld();
    moved.mesos.addAgent({});
    await untilRunning(moved, 'web');
    await moved.run(100);
    expect([outcomes(stopped), outcomes(moved)]).toEqual([['withdrawn'], ['placed-elsewhere']]);
  });

  test('may go to another framework, and then the job preempts nothing for five minutes', async () => {
    const world = await fullWorld();
    world.mesos.faults.startRival({ holdMs: 3_600_000, takes: 'freed' });
    await world.submit(URGENT);
    await world.until(() => outcomes(world)[0] === 'lost');
    world.mesos.faults.clear();
    world.mesos.faults.startRival({ holdMs: 3_600_000, takes: 'refused' });
    await world.crashAndRestart();
    await world.run(280_000);
    expect(entries(world)).toHaveLength(1);
    expect(world.whyText('web')).toContain('since the room of its last victims never came to it');
    await world.until(() => entries(world).length === 2, 40_000);
  });

  test('a victim that finishes before its KILL has succeeded', async () => {
    const world = await fullWorld();
    world.network.fateOf = ({ type }) => (type === 'KILL' ? 'dropped' : 'delivered');
    await world.submit({ ...URGENT, ...cpus(1) });
    await untilPreempted(world);
    world.mesos.faults.endTask({ taskId: entries(world)[0].victims[0].taskId, exitCode: 0 });
    await untilRunning(world, 'web');
    expect(world.views.job('low').counts).toMatchObject({ succeeded: 1, pending: 0 });
  });

  test('no victim is chosen while launches are paused, or before a new leader has reconciled', async () => {
    const world = await fullWorld({}, { preemptAfterMs: 0 });
    await world.change((commands) => commands.setLaunchesPaused(true));
    await expectNoVictim(world, {}, 'Launches are paused');
    world.network.fateOf = ({ type }) => (type === 'RECONCILE' ? 'dropped' : 'delivered');
    await world.crashAndRestart();
    await world.change((commands) => commands.setLaunchesPaused(false));
    await expectNoVictim(world, {}, 'until Mesos has told the state of every task');
    world.network.fateOf = () => 'delivered';
    await untilRunning(world, 'web', 1, 120_000);
  });
});

test('keeps the room when the ACCEPT for it is lost and Mesos takes the offer back', async () => {
  const settings = { preemption: 'all', preemptAfterMs: 1000 } as const;
  const world = await World.start({ agents: 1, settings, master: { offerTimeoutMs: 5000 } });
  const resources = { cpus: 8, mem: 64 };
  await world.deploy({ name: 'low', resources, preemptible: true });
  world.mesos.faults.spoilAccept({ skip: 0, manner: 'lose' });
  await world.deploy({ resources, priority: 5 });
  expect(world.hostsOf('web')).toHaveLength(2);
  expect(world.hostsOf('low')).toHaveLength(1);
  expect(world.views.preemptionCounts().outcomes).toMatchObject({ placed: 1, lost: 0 });
});

test.each(['hears', 'crashes'])(
  'keeps the room of a lost ACCEPT until Mesos answers, if the leader %s',
  async (fate) => {
    const world = await start({ preemptAfterMs: 1000 });
    await world.deploy({ name: 'low', ...cpus(8), preemptible: true });
    world.mesos.faults.spoilAccept({ skip: 0, manner: 'lose' });
    await world.submit({ ...cpus(8), priority: 5 });
    await world.until(() => world.launched.length === 2);
    world.network.fateOf = ({ type }) => (type === 'RECONCILE' ? 'failed' : 'delivered');
    if (fate === 'crashes') await world.crashAndRestart();
    await world.run(20_000);
    world.network.fateOf = () => 'delivered';
    await untilRunning(world, 'web');
    await world.run(100);
    expect(world.hostsOf('low')).toHaveLength(1);
    expect(outcomes(world)).toEqual(['placed']);
  },
);

test('lets no other work into the offer that it keeps for a launch in doubt', async () => {
  const world = await start({ preemptAfterMs: 1000 });
  await world.deploy({ name: 'low', ...cpus(8), preemptible: true });
  world.mesos.faults.spoilAccept({ skip: 0, manner: 'lose' });
  await world.submit(URGENT);
  await world.until(() => world.launched.length === 2);
  world.network.fateOf = ({ type }) => (type === 'RECONCILE' ? 'failed' : 'delivered');
  await world.crashAndRestart();
  await world.submit({ name: 'small' });
  await world.run(20_000);
  expect(world.hostsOf('small')).toEqual([]);
  world.network.fateOf = () => 'delivered';
  await untilRunning(world, 'web');
  await untilRunning(world, 'small');
});
