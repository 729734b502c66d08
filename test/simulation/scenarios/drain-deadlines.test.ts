import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const MINUTE = 60_000;
const BATCH = { name: 'report', kind: 'batch', retries: 0, command: 'sleep 600' };
const drain = (world: World, terms = {}, hostnames = ['host-0']) =>
  world.change((commands) => commands.setHostModes(hostnames, 'draining', terms));
const hosts = (world: World) => world.mesos.runningTasks().map(({ hostname }) => hostname);
const causes = ({ holdups }) => holdups.map(({ job, cause, tasks }) => `${job} ${cause} ${tasks}`);

/** The jobs run on host-0, the only host. */
async function startWith(jobs: object[], options = {}) {
  const world = await World.start({ agents: 1, ...options });
  for (const job of jobs) await world.submit(job);
  await world.run(20_000);
  return world;
}

describe("a drain's deadline", () => {
  test('outlasts a failover, and moves batch tasks at no cost, a few in each turn', async () => {
    const world = await startWith([{ ...BATCH, instances: 5 }], { settings: { instancesPerTurn: 2 } });
    world.mesos.addAgent({});
    const [{ drain: terms }] = await drain(world, { deadlineMs: MINUTE, reason: 'new disk' });
    await world.crashAndRestart();
    await world.run(Date.parse(terms.deadline) - world.time.nowMs - 1);
    expect(world.sent('KILL')).toEqual([]);
    expect(world.agentOn('host-0').drain).toEqual(terms);
    expect(world.whyText('report')).toMatch(/host-0 is being drained \(new disk\).* 5 tasks are left to finish/);
    const [{ ageMs, overdueMs }] = world.views.unfinishedDrains();
    expect([ageMs - overdueMs, Math.sign(overdueMs)]).toEqual([MINUTE, -1]);

    await world.run(5000);
    expect(hosts(world)).toEqual(Array(5).fill('host-1'));
    expect(world.views.unfinishedDrains()).toEqual([]);
    await world.run(11 * MINUTE);
    expect(world.views.job('report')).toMatchObject({ status: 'succeeded', restarts: 0, lastFailure: undefined });
  });

  test('stops a service that has nowhere to go, whatever its limits, and though launches are paused', async () => {
    const world = await startWith([{ instances: 3, update: { maxUnavailable: 0 } }]);
    await world.change((commands) => commands.setLaunchesPaused(true));
    await drain(world, { deadlineMs: MINUTE });
    await world.run(MINUTE + 5000);
    expect(hosts(world)).toEqual([]);
    expect(world.views.job('web')).toMatchObject({ restarts: 0, counts: { pending: 3, backingOff: 0 } });
  });

  test('counts against no update, which until then moves the tasks one by one', async () => {
    const update = { maxFailures: 1, minReady: '50s', deadline: '1m' };
    const world = await startWith([{ instances: 3, update }]);
    await world.run(MINUTE);
    world.mesos.addAgent({});
    await world.submit({ instances: 3, update, env: { RELEASE: '2' } });
    await world.run(10_000);
    const [host] = await drain(world, { deadlineMs: 20_000 });
    expect(causes(host)).toContain('web updating 2');
    expect(world.whyText('web')).toContain('2 tasks leave only when their turn comes in the update that is rolling');
    await world.run(25_000);
    expect(hosts(world)).not.toContain('host-0');
    await world.run(10 * MINUTE);
    expect(world.views.job('web').rollout).toMatchObject({ kind: 'update', state: 'done', failures: 0 });
  });

  test('stays through a second drain that names none, and ends with "never" or an undrain', async () => {
    const world = await startWith([BATCH]);
    const [{ drain: first }] = await drain(world, { deadlineMs: MINUTE, reason: 'new disk' });
    expect((await drain(world))[0].drain).toEqual(first);
    expect((await drain(world, { deadlineMs: Infinity }))[0].drain).toEqual({ ...first, deadline: undefined });
    await drain(world, { deadlineMs: MINUTE });
    await world.change((commands) => commands.setHostModes(['host-0'], 'up'));
    expect((await drain(world))[0].drain).toMatchObject({ deadline: undefined, reason: undefined });
    await world.run(2 * MINUTE);
    expect(world.sent('KILL')).toEqual([]);
  });

  test('gives up no task that is out of reach, and kills it when it returns', async () => {
    const world = await startWith([BATCH]);
    world.mesos.addAgent({});
    world.mesos.partition('host-0');
    await world.run(1000);
    await drain(world, { deadlineMs: 0 });
    await world.run(MINUTE);
    expect(causes(world.views.host('host-0'))).toEqual(['report out-of-reach 1']);
    expect(world.launched).toHaveLength(1);
    world.mesos.heal('host-0');
    await world.run(20_000);
    expect(hosts(world)).toEqual(['host-1']);
  });

  test('waits while the store is held', async () => {
    const world = await startWith([BATCH]);
    await drain(world, { deadlineMs: MINUTE });
    const { database } = world.store;
    database.scheduler = { ...database.scheduler!, restore: 'held' };
    await world.crashAndRestart();
    await world.run(2 * MINUTE);
    expect(world.sent('KILL')).toEqual([]);
    expect(world.views.host('host-0').holdups[0].detail).toContain('recovery confirm');
    expect(world.views.recovery().wouldChange).toMatchObject([{ job: 'report', kill: 1 }]);
    await world.change((commands) => commands.confirmRecovery());
    await world.run(10_000);
    expect(hosts(world)).toEqual([]);
  });

  test('is not set by a maintenance window, whose drain is listed all the same', async () => {
    const world = await startWith([BATCH]);
    world.mesos.scheduleMaintenance(['host-0'], world.time.nowMs + MINUTE, 60 * MINUTE);
    await world.run(3 * MINUTE);
    expect(world.views.drains({ limit: 10 }).items.map(causes)).toEqual([['report finishing 1']]);
    expect(world.views.unfinishedDrains()).toMatchObject([{ hostname: 'host-0', overdueMs: undefined }]);
    await drain(world, { deadlineMs: 0 });
    await world.run(5000);
    expect(hosts(world)).toEqual([]);
  });
});

describe('a drain of several hosts', () => {
  test('changes nothing if one is misspelt', async () => {
    const world = await World.start();
    await expect(drain(world, {}, ['host-0', 'hots-1'])).rejects.toThrow('No host is named "hots-1".');
    expect(world.views.drains({ limit: 10 }).items).toEqual([]);
  });

  test.each([
    ['short of cpus', { instances: 3, resources: { cpus: 3, mem: 64 }, placement: 'spread' }, 1],
    ['ruled out by hostname UNIQUE', { instances: 2, constraints: [['hostname', 'UNIQUE']] }, 1],
  ])('is planned for all together, and finds the other agent %s', async (obstacle, job, count) => {
    const world = await World.start();
    await world.deploy(job);
    const hostnames = hosts(world).slice(0, 2);
    const stranded = (names) =>
      world.views
        .planDrain(names, {})
        .flatMap(({ holdups }) => holdups)
        .filter(({ cause }) => cause === 'nowhere-to-go');
    expect(hostnames.flatMap((name) => stranded([name]))).toEqual([]);
    expect(stranded(hostnames)).toMatchObject([{ tasks: count, detail: expect.stringContaining(`1 ${obstacle}`) }]);
    expect(world.views.drains({ limit: 10 }).items).toEqual([]);

    await drain(world, {}, hostnames);
    await world.run(5 * MINUTE);
    expect(hosts(world).filter((name) => hostnames.includes(name))).toHaveLength(count);
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.until(() => world.views.unfinishedDrains().length === 0);
  });
});
