import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const STAYS = { update: { autoRollback: false, deadline: '1m' } };
const BROKEN = { command: 'cannot-start' };
const NEVER_READY = { ports: [{ name: 'http' }], healthCheck: { tcp: { port: 'http' }, delay: '1h' } };
const release = (name: string, fields: object = {}) => ({ instances: 3, env: { RELEASE: name }, ...fields });
const releases = (world: World) => world.mesos.runningTasks().map(({ env }) => env.RELEASE);
const hosts = (world: World) => world.mesos.runningTasks().map(({ hostname }) => hostname);
const web = (world: World) => world.views.job('web');
const untilFailed = (world: World) => world.until(() => web(world).rollout?.state === 'failed');
const rollBack = (world: World) => world.change((commands) => commands.rollBack('web', undefined, OPERATOR));

async function loseEveryTask(world: World) {
  for (const host of world.mesos.hostnames) world.mesos.replaceAgent(host);
  await world.run(500);
  await world.crashAndRestart();
  await world.run(20_000);
}

/** Takes out of the job's record what release 0.1.0 did not store. */
async function upgrade(world: World) {
  await world.run(100);
  const { jobs } = world.store.database;
  for (const [id, { results, heldBack, misplaced, startup, ...old }] of jobs) jobs.set(id, old);
  await world.crashAndRestart();
}

describe('a rollback without a number', () => {
  test('is not made to a version that never worked, and the fix starts once there is room', async () => {
    const world = await World.start();
    await world.submit({ command: 'exit 1' });
    await world.run(5000);
    await world.submit({ resources: { cpus: 16, mem: 64 }, update: { deadline: '1m' } });
    await untilFailed(world);
    expect(web(world)).toMatchObject({ version: 2, rollbackVersion: undefined });
    await expect(rollBack(world)).rejects.toMatchObject({ code: 'version-not-found' });
    world.mesos.addAgent({ resources: 'cpus:16;mem:1024' });
    await world.until(() => web(world).rollout?.state === 'done');
    expect(world.views.versions('web')[0]).toMatchObject({ version: 2, result: 'available' });
  });

  test.each([
    ['this release', (world: World) => world.crashAndRestart()],
    ['0.1.0', upgrade],
  ])('passes over the bad one of good, bad and good, as stored by %s', async (_release, restart) => {
    const world = await World.start();
    await world.deploy(release('1'));
    await world.submit(release('2', { ...BROKEN, ...STAYS }));
    await untilFailed(world);
    await world.deploy(release('3'));
    await restart(world);
    expect(web(world).rollbackVersion).toBe(1);
    expect((await rollBack(world)).spec.env).toEqual({ RELEASE: '1' });
  });

  test('keeps its version through more bad ones than are kept', async () => {
    const world = await World.start();
    await world.deploy(release('good'));
    for (let at = 0; at < 25; at++) await world.submit(release(`bad ${at}`, { ...BROKEN, instances: 0 }));
    expect((await rollBack(world)).spec.env).toEqual({ RELEASE: 'good' });
  });
});

describe('an instance keeps its own version', () => {
  test.each([
    ['a broken task', BROKEN],
    ['a task that is never ready', NEVER_READY],
    ['constraints that nothing meets', { constraints: [['hostname', 'IS', 'nowhere']] }],
    ['a role that gets no offers', { role: 'other', resources: { cpus: 64, mem: 64 } }],
  ])('after a failed update to %s', async (_what, fields) => {
    const world = await World.start({ settings: { roles: ['*', 'other'] } });
    const spread = { constraints: [['hostname', 'MAX_PER', 2]], placement: 'pack' };
    await world.deploy(release('1', spread));
    await world.submit(release('2', { ...fields, ...STAYS }));
    await untilFailed(world);
    await loseEveryTask(world);
    expect(releases(world)).toEqual(['1', '1', '1']);
    expect(new Set(hosts(world)).size).toBeGreaterThan(1);
    await world.change((commands) => commands.scale('web', 4, OPERATOR));
    await world.run(10_000);
    expect(releases(world)).toEqual(['1', '1', '1', '1']);
  });

  test('after one that failed under 0.1.0, and the upgrade restarts nothing', async () => {
    const world = await World.start();
    await world.deploy(release('1'));
    await world.submit(release('2', { ...BROKEN, ...STAYS }));
    await untilFailed(world);
    await upgrade(world);
    await world.run(20_000);
    expect(world.sent('KILL')).toEqual([]);
    await loseEveryTask(world);
    expect(releases(world)).toEqual(['1', '1', '1']);
  });

  test('while an update is stuck', async () => {
    const world = await World.start();
    await world.deploy(release('1'));
    await world.submit(release('2', NEVER_READY));
    await world.run(5000);
    for (const host of world.mesos.hostnames) world.mesos.replaceAgent(host);
    await world.run(20_000);
    await world.crashAndRestart();
    await world.run(20_000);
    expect(web(world)).toMatchObject({ status: 'updating', counts: { ready: 3 } });
    expect(releases(world).sort()).toEqual(['1', '1', '1', '2']);
  });

  test('and one without a task that is scaled away does not hold the next update up', async () => {
    const world = await World.start();
    const unique = { constraints: [['hostname', 'UNIQUE']] };
    await world.deploy(release('1', unique));
    await world.submit(release('2', { ...NEVER_READY, ...STAYS }));
    await untilFailed(world);
    const { hostname } = world.mesos.runningTasks().find(({ instance }) => instance === 2)!;
    world.mesos.replaceAgent(hostname, { resources: 'cpus:0.5;mem:64' });
    await world.run(10_000);
    await world.change((commands) => commands.restart('web', { ...OPERATOR, instance: 2 }));
    await world.deploy(release('3', { instances: 2 }));
    expect(web(world).rollout).toMatchObject({ kind: 'update', state: 'done' });
  });

  test('but old tasks that keep dying do not hold a sound update up', async () => {
    const world = await World.start();
    await world.deploy(release('1', { command: 'sleep 6; exit 1' }));
    await world.submit(release('2', { update: { minReady: '10s' } }));
    await world.until(() => web(world).rollout?.state !== 'rolling');
    expect(releases(world)).toEqual(['2', '2', '2']);
  });

  test.each([
    ['is stuck', NEVER_READY],
    ['has failed', { ...BROKEN, ...STAYS }],
  ])('when it is restarted while an update %s', async (_state, fields) => {
    const world = await World.start();
    await world.deploy(release('1'));
    const old = world.mesos.runningTasks().find(({ instance }) => instance === 2)!;
    await world.submit(release('2', fields));
    await world.run(20_000);
    await world.change((commands) => commands.restart('web', { ...OPERATOR, instance: 2 }));
    await world.run(20_000);
    const now = world.mesos.runningTasks().filter(({ instance }) => instance === 2);
    expect(now).toMatchObject([{ env: { RELEASE: '1' } }]);
    expect(now[0]!.taskId).not.toBe(old.taskId);
  });
});

describe('a failed update that changed the count', () => {
  const large = (fields: object) => release('2', { instances: 1, resources: { cpus: 4, mem: 64 }, ...fields });

  test.each([
    ['returns to the count before it', undefined, 4],
    ['keeps a count that was set since', 2, 2],
  ])('%s', async (_what, scaledTo, count) => {
    const world = await World.start();
    await world.deploy(release('1', { instances: 4 }));
    await world.submit(large(BROKEN));
    if (scaledTo) await world.change((commands) => commands.scale('web', scaledTo, OPERATOR));
    await world.crashAndRestart();
    await world.run(60_000);
    expect(releases(world)).toEqual(Array(count).fill('1'));
  });

  test('returns to it in a rollback by hand too', async () => {
    const world = await World.start();
    await world.deploy(release('1', { instances: 4 }));
    await world.submit(large({ ...BROKEN, ...STAYS }));
    await untilFailed(world);
    expect((await rollBack(world)).instances).toBe(4);
  });
});
