import { runSlices } from '@paceline/planner';
import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World, type WorldOptions } from '../world/world.js';

const release = (name: string, update: object = {}, fields: object = {}) => ({
  instances: 4,
  env: { RELEASE: name },
  update: { canary: 1, deadline: '1m', ...update },
  ...fields,
});
const web = (world: World) => world.views.job('web');
const tasks = (world: World) =>
  world.mesos
    .runningTasks()
    .filter(({ job }) => job === 'web')
    .sort((a, b) => a.instance - b.instance);
/** The release of each instance, in order. */
const releases = (world: World) =>
  tasks(world)
    .map(({ env }) => env.RELEASE)
    .join('');
const untilStatus = (world: World, status: string) => world.until(() => web(world).status === status);
const promote = (world: World, request: object = {}) =>
  world.change((commands) => commands.promote('web', { ...OPERATOR, ...request }));
const scale = (world: World, count: number) => world.change((commands) => commands.scale('web', count, OPERATOR));
const crash = (world: World, instance: number) =>
  world.mesos.faults.endTask({ taskId: tasks(world).find((task) => task.instance === instance)!.taskId });

async function withCanaries(update: object = {}, fields: object = {}, options: WorldOptions = {}) {
  const world = await World.start(options);
  await world.deploy(release('a', update, fields));
  await world.submit(release('b', update, fields));
  await untilStatus(world, 'canary');
  return world;
}

async function expectAfterAWhile(world: World, expected: string, status = 'canary') {
  await world.run(30_000);
  expect([releases(world), web(world).status]).toEqual([expected, status]);
}

describe('an update with canaries', () => {
  test.each([
    [{ canary: 1 }, 'baaa'],
    [{ canary: '26%' }, 'bbaa'],
    [{ canary: 2, maxSurge: 0, maxUnavailable: 1 }, 'bbaa'],
    [{ canary: 9 }, 'bbbb'],
  ])('moves the lowest instances, and the rest once it is promoted: %j', async (update, expected) => {
    const world = await withCanaries(update);
    await expectAfterAWhile(world, expected);
    await promote(world);
    await expectAfterAWhile(world, 'bbbb', 'running');
  });

  test('is the only change that has any', async () => {
    const world = await withCanaries();
    await promote(world);
    await untilStatus(world, 'running');
    await scale(world, 5);
    await world.change((commands) => commands.restart('web', OPERATOR));
    await expectAfterAWhile(world, 'bbbbb', 'running');
    await world.change((commands) => commands.rollBack('web', 1, OPERATOR));
    await expectAfterAWhile(world, 'aaaaa', 'running');
  });

  test('tries an instance that it changes', async () => {
    const world = await World.start();
    await world.deploy(release('a'));
    await world.submit(release('a', {}, { overrides: { 2: { env: { RELEASE: 'b' } }, 3: { env: { RELEASE: 'b' } } } }));
    await expectAfterAWhile(world, 'aaba');
  });

  test('is not held up by other instances that are down, nor does it move them', async () => {
    const world = await World.start();
    await world.deploy(release('a', {}, { backoff: { initial: '20s' } }));
    crash(world, 2);
    await world.run(100);
    await world.submit(release('b', {}, { instances: 5, backoff: { initial: '20s' } }));
    await expectAfterAWhile(world, 'baaaa');
  });

  test('stops no canary in place while too many others are down, and fails at its deadline', async () => {
    const world = await World.start();
    const update = { maxSurge: 0, maxUnavailable: 1 };
    await world.deploy(release('a', update));
    await world.submit(release('b', update, { instances: 99 }));
    await world.run(30_000);
    expect(releases(world)).toMatch(/^a+$/);
    expect(world.whyText('web')).toContain('Too many other instances are down');
    await world.until(() => web(world).rollout?.kind === 'rollback');
  });

  test('waits for its parents first', async () => {
    const world = await World.start();
    await world.deploy(release('a'));
    await world.submit(release('b', {}, { after: 'db' }));
    await expectAfterAWhile(world, 'aaaa', 'updating');
    await expect(promote(world)).rejects.toMatchObject({ code: 'not-promotable' });
    await world.deploy({ name: 'db' });
    await world.submit({ name: 'app', after: 'web' });
    await expectAfterAWhile(world, 'baaa');
    expect(world.views.job('app').status).toBe('pending');
  });

  test('of a daemon leaves a new agent at the old version', async () => {
    const world = await withCanaries({}, { kind: 'daemon', instances: undefined });
    world.mesos.addAgent({});
    await world.run(60_000);
    await expectAfterAWhile(world, 'baaa');
    await promote(world);
    await expectAfterAWhile(world, 'bbbb', 'running');
  });

  test('of a daemon keeps the old version on an agent that it passed over after an outage', async () => {
    const world = await World.start({ agents: [{ resources: 'cpus:4;mem:100' }] });
    const daemon = { kind: 'daemon', instances: undefined };
    const pause = (isPaused: boolean) => world.change((commands) => commands.setLaunchesPaused(isPaused));
    await world.submit(release('a', {}, daemon));
    await world.run(10_000);
    for (let added = 0; added < 2; added++) world.mesos.addAgent({});
    await world.until(() => web(world).counts.ready === 3);
    await pause(true);
    await world.submit(release('b', {}, { ...daemon, resources: { cpus: 1, mem: 128 } }));
    world.mesos.partition('host-0');
    await world.run(1000);
    await pause(false);
    await world.run(1000);
    world.mesos.heal('host-0');
    await expectAfterAWhile(world, 'aba');
    crash(world, 0);
    await expectAfterAWhile(world, 'aba');
  });

  test('of a daemon changes its agents only once it is promoted', async () => {
    const world = await World.start({ agents: 4 });
    const on = (hosts: string) => ({
      kind: 'daemon',
      instances: undefined,
      constraints: [['hostname', 'LIKE', hosts]],
    });
    const placed = () =>
      tasks(world)
        .map(({ hostname, env }) => `${hostname} ${env.RELEASE}`)
        .sort();
    await world.submit(release('a', {}, on('host-[012]')));
    await world.run(30_000);
    await world.submit(release('b', {}, on('host-[23]')));
    await world.run(30_000);
    crash(world, tasks(world).find(({ hostname }) => hostname === 'host-0')!.instance);
    await world.run(30_000);
    expect(placed()).toEqual(['host-0 a', 'host-1 a', 'host-2 b']);
    await promote(world);
    await world.run(60_000);
    expect(placed()).toEqual(['host-2 b', 'host-3 b']);
  });

  test('is told by plan, why and the endpoints', async () => {
    const world = await withCanaries();
    expect(world.plan(jobWith(release('c', { canary: 2 }))).summary).toContain('2 instances go first, as canaries');
    expect(world.whyText('web')).toContain('`paceline promote web` goes on now');
    expect(world.views.countAwaitingPromotion()).toBe(1);
    const published = () => world.views.endpoints()[0]!.endpoints.map(({ version, canary }) => `${version} ${canary}`);
    expect(published()).toEqual(['2 true', '1 false', '1 false', '1 false']);
    await promote(world);
    expect(published()[0]).toBe('2 false');
  });

  test.each([
    [{ gang: true, update: { canary: 1 } }, 'is not for a gang'],
    [{ update: { autoPromote: '1m' } }, 'has no canaries to promote'],
  ])('is refused as %j', (fields, message) => {
    expect(() => jobWith(fields)).toThrow(message);
  });
});

describe('until the promotion', () => {
  test('an instance keeps the old version if it fails, is drained or is added', async () => {
    const world = await withCanaries();
    crash(world, 3);
    const { hostname } = tasks(world)[1]!;
    await world.change((commands) => commands.setHostModes([hostname], 'draining'));
    await scale(world, 6);
    await expectAfterAWhile(world, 'baaaaa');
    expect(tasks(world).map((task) => task.hostname)).not.toContain(hostname);
  });

  test('an instance that is preempted keeps its version, and counts as no failure', async () => {
    const fields = { preemptible: true, disruption: { maxUnavailable: 4 } };
    const options = { agents: [{ resources: 'cpus:5;mem:4096' }], settings: { preemption: 'priority' as const } };
    const world = await withCanaries({ maxFailures: 1 }, fields, options);
    await world.submit({
      name: 'rush',
      kind: 'batch',
      priority: 9,
      resources: { cpus: 5, mem: 64 },
      command: 'sleep 100',
    });
    await world.until(() => releases(world) === '');
    await world.run(120_000);
    await expectAfterAWhile(world, 'baaa');
  });

  test('a canary that was scaled away returns at the old version', async () => {
    const world = await withCanaries({ canary: 2 });
    await scale(world, 1);
    await world.run(5000);
    await scale(world, 3);
    await expectAfterAWhile(world, 'baa');
  });

  test('a restart, and a stop and start, give each instance its own version again', async () => {
    const world = await withCanaries();
    const before = tasks(world).map(({ taskId }) => taskId);
    await world.change((commands) => commands.restart('web', OPERATOR));
    await expectAfterAWhile(world, 'baaa');
    expect(tasks(world).filter(({ taskId }) => before.includes(taskId))).toEqual([]);
    await world.change((commands) => commands.stop('web', OPERATOR));
    await untilStatus(world, 'stopped');
    await world.change((commands) => commands.start('web', OPERATOR));
    await expectAfterAWhile(world, 'baaa');
  });

  test('the deadline rests, and failures count', async () => {
    const world = await withCanaries({ maxFailures: 2 });
    await world.run(300_000);
    crash(world, 0);
    await expectAfterAWhile(world, 'baaa');
    crash(world, 0);
    await expectAfterAWhile(world, 'aaaa', 'running');
    expect(web(world).rollout?.reason).toContain('2 new tasks failed');
  });

  test('a rollback moves only the canaries', async () => {
    const world = await withCanaries();
    const others = tasks(world).slice(1);
    const plan = runSlices(world.views.planChange('web', { type: 'rollback' }), Infinity).value!;
    expect(plan.instances).toMatchObject({ replace: 1, keep: 3 });
    await world.change((commands) => commands.rollBack('web', undefined, OPERATOR));
    await expectAfterAWhile(world, 'aaaa', 'running');
    expect(tasks(world).slice(1)).toEqual(others);
  });

  test.each([
    [release('c', { canary: 2 }), 'ccaa', 'canary'],
    [release('c', { canary: 1 }), 'caaa', 'canary'],
    [release('b', { canary: 3 }), 'bbba', 'canary'],
    [release('c', { canary: 0 }), 'cccc', 'running'],
    [release('a', { canary: 2 }), 'aaaa', 'running'],
  ])('a newer file replaces the canaries: %j', async (file, expected, status) => {
    const world = await withCanaries({ canary: 2 });
    await world.submit(file);
    expect(web(world).rollbackVersion).toBe(1);
    await expectAfterAWhile(world, expected, status);
  });
});

describe('a promotion', () => {
  test('needs all canaries available, honours its conditions, and is recorded once', async () => {
    const world = await withCanaries();
    crash(world, 0);
    await world.run(100);
    await expect(promote(world)).rejects.toMatchObject({ code: 'not-promotable' });
    await world.until(() => web(world).canary?.promotable === true);
    await expect(promote(world, { ifMatch: 'other' })).rejects.toMatchObject({ code: 'precondition-failed' });
    await promote(world, { ifMatch: web(world).etag, idempotencyKey: 'once' });
    await promote(world, { idempotencyKey: 'once' });
    await expect(promote(world)).rejects.toMatchObject({ code: 'not-promotable' });
    const records = [...world.store.database.log.values()].filter(({ action }) => action === 'job.promote');
    expect(records).toMatchObject([{ job: 'web', version: 2 }]);
  });

  test.each([
    ['a failure of a canary', (world: World) => crash(world, 0)],
    ['a failover of the scheduler', (world: World) => world.crashAndRestart()],
    ['a failover of the master', (world: World) => world.mesos.failOver()],
  ])('by autoPromote starts over after %s', async (_what, interrupt) => {
    const world = await withCanaries({ autoPromote: '10m' });
    await world.run(9 * 60_000);
    await interrupt(world);
    await world.run(9 * 60_000);
    await expectAfterAWhile(world, 'baaa');
    await world.run(60_000);
    await expectAfterAWhile(world, 'bbbb', 'running');
  });

  test('is never made by a failover', async () => {
    const world = await withCanaries();
    await world.run(100);
    await world.crashAndRestart();
    expect(web(world)).toMatchObject({ status: 'canary', canary: { instances: [[0, 0]], available: 1 } });
    await expectAfterAWhile(world, 'baaa');
  });
});
