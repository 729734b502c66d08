import { FRAMEWORK_LABEL, VOLUME_LABEL } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import { resetFrameworkWrites } from '@paceline/planner';
import { describe, expect, test } from 'vitest';
import { destroyVolume, findLeak, plantForeignData } from '../volume-story.js';
import { jobWith, OPERATOR, World, type WorldOptions } from '../world/world.js';

const DATA = { name: 'data', path: 'data', size: 100 };
const LOG = { name: 'log', path: 'log', size: 10 };
const DB = { name: 'db', role: 'prod', persistentVolumes: [DATA] };
const AGENT = { resources: 'cpus:4;mem:1024;disk:1000;ports:[31000-31009]' };

const start = (options: WorldOptions = {}) =>
  World.start({ agents: [AGENT, AGENT], ...options, settings: { roles: ['prod'], ...options.settings } });
const volumes = (world: World) => world.views.volumes({ limit: 100 }).items;
const tasks = (world: World) => world.mesos.runningTasks().filter(({ job }) => job === 'db');
const held = (world: World) => world.mesos.volumes().map(({ persistenceId }) => persistenceId);
const reserved = (world: World, name: string) =>
  world.mesos.reservations().reduce((sum, one) => sum + (one.isDynamic && one.name === name ? one.amount : 0), 0);
const KINDS = ['reserve', 'unreserve', 'create', 'destroy'] as const;
const operations = (world: World) =>
  world.sent('ACCEPT').flatMap((call) => call.operations.flatMap((one) => KINDS.filter((kind) => one[kind])));
const destroy = (world: World, id: string, forget = false) =>
  world.change((commands) => destroyVolume(commands, world, id, forget));
const untilRunning = (world: World, count = 1) =>
  world.until(() => tasks(world).length === count && world.views.job('db').counts.ready === count, 200_000);

async function withDatabase(fields: object = {}, options: WorldOptions = {}) {
  const world = await start(options);
  await world.deploy({ ...DB, ...fields });
  return { world, volume: volumes(world)[0] };
}

async function stop(world: World) {
  await world.change((commands) => commands.stop('db', OPERATOR));
  await world.run(15_000);
}

/** Replaces the store with the backup, and waits while it is held. */
async function restore(world: World, backup: World['store']['database']) {
  world.leader!.clock.die();
  world.store.database = Object.assign(backup, { scheduler: { ...backup.scheduler!, restore: 'held' } });
  world.startScheduler();
  await world.run(65_000);
}

async function confirm(world: World) {
  await world.change((commands) => commands.confirmRecovery());
  await world.run(20_000);
}

function withDisks(...disks: [type: 'PATH' | 'MOUNT', size: number][]) {
  const scalar = (name: string, value: number) => ({ name, type: 'SCALAR', scalar: { value } });
  const special = disks.map(([type, size], at) => ({
    ...scalar('disk', size),
    disk: { source: { type, [type.toLowerCase()]: { root: `/mnt/${at}` } } },
  }));
  return { resources: JSON.stringify([scalar('cpus', 4), scalar('mem', 1024), scalar('disk', 1000), ...special]) };
}

describe('the job file', () => {
  test.each([
    [{ role: undefined }, '"role"'],
    [{ role: '*' }, 'only reserved disk'],
    [{ kind: 'batch' }, 'is only for "kind: service"'],
    [{ kind: 'daemon', instances: undefined }, 'is only for "kind: service"'],
    [{ gang: true }, 'gang is not for'],
    [{ preemptible: true }, 'preemptible is not for'],
    [{ replaceUnreachableAfter: '1m' }, 'waits for its data'],
    [{ update: { maxSurge: 1 } }, 'cannot share a volume'],
    [{ update: { maxUnavailable: 0 } }, 'must be above 0'],
    [{ persistentVolumes: [{ ...DATA, path: 'var/data' }] }, 'one name in the sandbox'],
    [{ persistentVolumes: [DATA, { ...DATA, name: 'other' }] }, 'is used twice'],
    [{ persistentVolumes: [{ ...DATA, size: 0 }] }, 'at least 1 MiB'],
  ])('is refused with %j', (fields, text) => {
    expect(() => jobWith({ ...DB, ...fields })).toThrow(text);
  });

  test('cannot change a size, type, role or pool, even by deleting the job first', async () => {
    const { world } = await withDatabase({}, { settings: { roles: ['prod', 'test'] } });
    await world.change((commands) => commands.setPools([{ name: 'eng' }]));
    const resized = { persistentVolumes: [{ ...DATA, size: 200 }] };
    for (const change of [
      resized,
      { persistentVolumes: [{ ...DATA, type: 'path' }] },
      { role: 'test' },
      { pool: 'eng' },
    ])
      await expect(world.submit({ ...DB, ...change })).rejects.toMatchObject({ code: 'volume-fixed' });
    await world.change((commands) => commands.delete('db', OPERATOR));
    await world.run(10_000);
    await expect(world.submit({ ...DB, ...resized })).rejects.toThrow('is 100 MiB, and cannot change to 200 MiB');
  });
});

describe('making a volume', () => {
  test('one ACCEPT reserves and creates as the principal, and a later one launches', async () => {
    const { world, volume } = await withDatabase({}, { settings: { principal: 'paceline' } });
    const [first, second] = world.sent('ACCEPT');
    expect([first.launched.length, second.launched.length]).toEqual([0, 1]);
    expect(operations(world)).toEqual(['reserve', 'create', 'reserve']);
    expect(first.operations.every(({ id }) => id)).toBe(true);
    expect(world.sent('ACKNOWLEDGE_OPERATION_STATUS')).toHaveLength(3);
    expect(world.sent('RECONCILE_OPERATIONS')).toHaveLength(1);
    const labels = { [FRAMEWORK_LABEL]: world.views.overview().frameworkId, [VOLUME_LABEL]: volume.id };
    expect(world.mesos.volumes()).toMatchObject([{ labels, principal: 'paceline', liveTaskIds: [volume.taskId] }]);
    expect(volume).toMatchObject({ job: 'db', instance: 0, state: 'attached', sizeMiB: 100, pool: 'default' });
    expect(world.calls.at(-1)!.type).toMatch(/SUPPRESS|DECLINE/);
  });

  test('disk that is set aside for the role needs only CREATE, and stays reserved', async () => {
    const agents = [{ resources: 'cpus(prod):4;mem(prod):1024;disk(prod):500', operationFeedback: false }];
    const { world, volume } = await withDatabase({}, { agents });
    await stop(world);
    await destroy(world, volume.id);
    await world.until(() => volumes(world).length === 0);
    expect(operations(world)).toEqual(['create', 'destroy']);
    expect(world.sent('ACCEPT').flatMap((call) => call.operations.filter(({ id }) => id))).toEqual([]);
  });

  test('takes the smallest mount disk that fits, and counts it whole', async () => {
    const agents = [withDisks(['MOUNT', 900], ['MOUNT', 50], ['MOUNT', 300], ['PATH', 500])];
    const persistentVolumes = [
      { ...DATA, type: 'mount' },
      { name: 'log', path: 'log', size: 70, type: 'path' },
    ];
    const { world } = await withDatabase({ persistentVolumes }, { agents });
    expect(volumes(world).map(({ sizeMiB }) => sizeMiB)).toEqual([300, 70]);
    expect(world.views.pool('default').used).toMatchObject({ cpus: 1, disk: 370 });
  });

  test('why tells of a disk that no agent has', async () => {
    const world = await start();
    await world.submit({ ...DB, persistentVolumes: [{ ...DATA, type: 'mount' }] });
    await world.run(10_000);
    expect(world.whyText('db')).toContain('2 without a free mount disk of 100 MiB');
    expect(operations(world)).toEqual([]);
  });

  test('constraints count the instances whose volumes are still being made', async () => {
    const world = await start({ agents: [AGENT, AGENT, AGENT] });
    await world.submit({ ...DB, instances: 4, placement: 'pack', constraints: [['hostname', 'UNIQUE']] });
    await world.run(60_000);
    expect(
      volumes(world)
        .map(({ hostname }) => hostname)
        .sort(),
    ).toEqual(['host-0', 'host-1', 'host-2']);
  });

  test.each(['delivered', 'failed'] as const)('a crash as each call leaves, %s, makes one volume', async (fate) => {
    for (let at = 0; at < 6; at++) {
      const world = await start();
      let count = 0;
      world.network.fateOf = ({ type }) => {
        if (!type.startsWith('AC') || count++ !== at) return 'delivered';
        world.time.after(0, () => (world.leader!.clock.die(), world.startScheduler()));
        return fate;
      };
      await world.submit(DB);
      await world.run(25_000);
      expect([tasks(world).length, held(world).length, reserved(world, 'cpus')], `call ${at}`).toEqual([1, 1, 1]);
    }
  });

  test.each(['RESERVE', 'CREATE'] as const)('a %s that fails is made up for', async (operation) => {
    const world = await start();
    world.mesos.faults.failOperations({ operation, count: 1 });
    await world.deploy(DB);
    await world.run(15_000);
    expect([held(world).length, reserved(world, 'disk'), reserved(world, 'cpus')]).toEqual([1, 100, 1]);
  });

  test('another agent is tried if it cannot be made, and the leftovers are released', async () => {
    const world = await start();
    world.mesos.faults.failOperations({ operation: 'CREATE', count: 1000 });
    await world.submit(DB);
    await world.run(10_000);
    const [first] = volumes(world);
    expect(world.whyText('db')).toContain('did not carry out its CREATE');
    await world.until(() => volumes(world).some(({ hostname }) => hostname !== first.hostname));
    world.mesos.faults.clear();
    await untilRunning(world);
    await world.run(20_000);
    expect(findLeak(world)).toBeUndefined();
  });

  test("a pool's limit counts volumes, also detached ones, and they keep the pool in use", async () => {
    const world = await start();
    await world.change((commands) => commands.setPools([{ name: 'eng', limit: { disk: 250 } }]));
    await world.submit({ ...DB, pool: 'eng', instances: 3 });
    await world.run(30_000);
    expect(world.views.pool('eng').used).toMatchObject({ cpus: 2, disk: 200 });
    await world.change((commands) => commands.delete('db', OPERATOR));
    await world.run(20_000);
    await world.crashAndRestart();
    expect(world.views.pool('eng')).toMatchObject({ tasks: 0, used: { disk: 200 } });
    expect(world.views.pool('eng').used.cpus ?? 0).toBe(0);
    await expect(world.change((commands) => commands.deletePool('eng'))).rejects.toThrow('has 2 volumes');
  });
});

describe('an instance stays with its data', () => {
  test('after a crash of its task, while other work waits for the room', async () => {
    const { world, volume } = await withDatabase();
    await world.submit({ name: 'filler', instances: 20 });
    await world.run(5000);
    world.crashTaskOf('db');
    await world.run(8000);
    expect(world.hostsOf('db')).toEqual([volume.hostname, volume.hostname]);
    expect(world.mesos.runningTasks()).toHaveLength(8);
  });

  test('under a new agent id', async () => {
    const { world, volume } = await withDatabase();
    world.mesos.partition(volume.hostname);
    await world.run(60_000);
    world.referee.noteAgentGone(volume.hostname);
    world.mesos.reinstall(volume.hostname);
    await untilRunning(world);
    expect(volumes(world)).toMatchObject([{ id: volume.id, agentId: expect.not.stringMatching(volume.agentId) }]);
  });

  test('under a new framework id, where a forgotten volume stays listed and its cpus are released', async () => {
    const { world } = await withDatabase({ instances: 2 });
    const before = volumes(world).map(({ id }) => id);
    world.leader!.clock.die();
    const { mesos, store, time } = world;
    const { frameworkId } = store.database.scheduler!;
    const teardown = { type: v1.scheduler.Call.Type.TEARDOWN, framework_id: { value: frameworkId! } };
    const stream = mesos.subscribe(frameworkId, ['prod'], { onEvent() {}, onEnd() {} })!;
    mesos.call(stream, v1.scheduler.Call.encode(teardown).finish());
    await world.run(10_000);
    store.database.commit(resetFrameworkWrites(store.database.load(), time.nowMs));
    world.startScheduler();
    await world.untilSubscribed();
    await world.change((commands) => commands.scale('db', 1, OPERATOR));
    await destroy(world, before[1], true);
    await world.crashAndRestart();
    await world.run(60_000);
    expect(volumes(world).map(({ id, state }) => [id, state])).toEqual([
      [before[0], 'attached'],
      [before[1], 'orphaned'],
    ]);
    expect([tasks(world).length, reserved(world, 'cpus')]).toEqual([1, 1]);
  });

  test('while its task is in doubt, until the volume is forgotten', async () => {
    const { world, volume } = await withDatabase();
    world.mesos.partition(volume.hostname);
    await world.run(3_600_000);
    expect(world.launched).toHaveLength(1);
    expect(world.whyText('db')).toContain(`volume destroy ${volume.id} --forget`);
    await expect(destroy(world, volume.id)).rejects.toMatchObject({ code: 'volume-in-use' });
    await destroy(world, volume.id, true);
    await world.until(() => world.views.job('db').counts.ready === 1);
    world.mesos.heal(volume.hostname);
    await world.run(150_000);
    expect(volumes(world).map(({ state }) => state)).toEqual(['orphaned', 'attached']);
    expect([tasks(world).length, held(world).length, reserved(world, 'cpus')]).toEqual([1, 2, 1]);
  });

  test('on a draining host, where a deadline stops it until the host is back', async () => {
    const { world, volume } = await withDatabase();
    await world.change((commands) => commands.setHostModes([volume.hostname], 'draining', { deadlineMs: 60_000 }));
    await world.run(30_000);
    expect(world.whyText('db')).toContain('stays with its persistent volumes');
    await world.run(120_000);
    expect(tasks(world)).toEqual([]);
    expect(world.whyText('db')).toContain(`paceline undrain ${volume.hostname}`);
    await world.change((commands) => commands.setHostModes([volume.hostname], 'up'));
    await world.until(() => tasks(world).length === 1, 5000);
    expect(volumes(world)).toHaveLength(1);
  });

  test('through updates, which reserve growth first and release what is spare', async () => {
    const { world } = await withDatabase({ instances: 2 });
    const before = held(world);
    const { length } = world.calls;
    await world.submit({ ...DB, instances: 2, resources: { cpus: 1.5, mem: 64 } });
    world.watch = () => expect(world.views.job('db').counts.ready).toBeGreaterThan(0);
    await world.until(() => world.views.job('db').rollout?.state === 'done');
    expect(world.calls.slice(length).find(({ type }) => type === 'KILL' || type === 'ACCEPT')!.type).toBe('ACCEPT');
    expect(reserved(world, 'cpus')).toBe(3);
    await world.deploy({ ...DB, instances: 2, resources: { cpus: 0.5, mem: 64 } });
    await world.run(10_000);
    expect([reserved(world, 'cpus'), world.views.pool('default').used.cpus, held(world)]).toEqual([1, 1, before]);
  });

  test('and keeps its task if the growth does not fit', async () => {
    const { world, volume } = await withDatabase();
    await world.submit({ ...DB, resources: { cpus: 5, mem: 64 }, update: { deadline: '1m' } });
    await world.run(30_000);
    expect(world.whyText('db')).toContain('keeps its old task until');
    await world.run(60_000);
    expect(world.views.job('db').rollout).toMatchObject({ kind: 'rollback', state: 'done' });
    expect(tasks(world)).toMatchObject([{ taskId: volume.taskId }]);
  });

  test('when a volume is added, moved to another path or taken away', async () => {
    const { world, volume } = await withDatabase();
    await world.deploy({ ...DB, persistentVolumes: [{ ...DATA, path: 'db' }, LOG] });
    const { hostname } = volume;
    expect(volumes(world)).toMatchObject([{ id: volume.id }, { hostname, state: 'attached' }]);
    await world.deploy({ ...DB, persistentVolumes: [LOG] });
    await world.run(15_000);
    expect(volumes(world).map(({ state }) => state)).toEqual(['detached', 'attached']);
    expect(reserved(world, 'cpus')).toBe(1);
  });

  test('when only a detached volume is left, so that a rollback finds all on one agent', async () => {
    const { world, volume } = await withDatabase({ persistentVolumes: [DATA, LOG] });
    const { id, hostname } = volume;
    await world.deploy(DB);
    await stop(world);
    await destroy(world, id);
    await world.change((commands) => commands.setHostModes([hostname], 'draining'));
    await world.change((commands) => commands.start('db', OPERATOR));
    await world.run(60_000);
    expect(world.whyText('db')).toContain(`waits for its volume to be made on ${hostname}`);
    await world.change((commands) => commands.setHostModes([hostname], 'up'));
    await untilRunning(world);
    await world.change((commands) => commands.rollBack('db', 1, OPERATOR));
    await world.run(30_000);
    expect(volumes(world)).toMatchObject(Array(2).fill({ hostname, taskId: tasks(world)[0].taskId }));
  });

  test('when its only volume gets another name', async () => {
    const { world, volume } = await withDatabase();
    await world.deploy({ ...DB, persistentVolumes: [LOG] });
    await world.run(15_000);
    expect(volumes(world)).toMatchObject([{ state: 'detached' }, { hostname: volume.hostname, state: 'attached' }]);
    expect([reserved(world, 'cpus'), findLeak(world)]).toEqual([1, undefined]);
  });

  test.each([
    ['CLUSTER', 'spread', 1],
    ['GROUP_BY', 'pack', 2],
  ])('and counts there for %s while an update replaces its task', async (operator, placement, hostCount) => {
    const fields = { placement, constraints: [['hostname', operator]] };
    const { world } = await withDatabase(fields);
    await world.deploy({ ...DB, ...fields, instances: 2, env: { RELEASE: '2' } });
    expect(new Set(volumes(world).map(({ hostname }) => hostname)).size).toBe(hostCount);
  });

  test('when the job is scaled down, stopped or deleted, which release cpus and mem', async () => {
    const { world } = await withDatabase({ instances: 2 });
    const before = held(world);
    expect(world.plan(jobWith(DB)).summary).toContain('Leaves 1 volume detached');
    await world.deploy(DB);
    await world.run(10_000);
    expect(volumes(world).map(({ state }) => state)).toEqual(['attached', 'detached']);
    await stop(world);
    await world.change((commands) => commands.delete('db', OPERATOR));
    expect(['cpus', 'mem', 'disk'].map((name) => reserved(world, name))).toEqual([0, 0, 200]);
    expect(world.plan(jobWith({ ...DB, instances: 3 })).summary).toMatch(/Creates 1 volume.*Attaches 2 existing/);
    await world.deploy({ ...DB, instances: 2 });
    expect([held(world), reserved(world, 'cpus')]).toEqual([before, 2]);
  });
});

test('an UNRESERVE that Mesos answers and ignores is sent again', async () => {
  const { world } = await withDatabase();
  world.network.fateOf = (call) => {
    if (!call.operations.some(({ unreserve }) => unreserve)) return 'delivered';
    world.network.fateOf = () => 'delivered';
    return 'dropped';
  };
  await stop(world);
  await world.run(30_000);
  expect([operations(world).filter((kind) => kind === 'unreserve').length, reserved(world, 'cpus')]).toEqual([2, 0]);
});

describe('room that is not reserved for an instance is earmarked', () => {
  const SMALL = { name: 'small', kind: 'batch', instances: 5000, resources: { cpus: 0.25, mem: 16 } };

  test('when it returns to a detached volume on a busy agent', async () => {
    const big = { resources: { cpus: 3, mem: 64 }, persistentVolumes: [{ ...DATA, size: 900 }] };
    const { world } = await withDatabase(big, { agents: [AGENT] });
    await stop(world);
    await world.submit({ name: 'web', instances: 1, resources: { cpus: 0.25, mem: 16 } });
    for (let at = 0; at < 5; at++) {
      await world.submit({ ...SMALL, name: `small-${at}`, maxRunning: 4, command: `sleep ${7 + 3 * at}` });
      await world.run(1500);
    }
    await world.change((commands) => commands.start('db', OPERATOR));
    await world.run(100);
    expect(world.agentOn('host-0').earmarks).toContainEqual(expect.objectContaining({ job: 'db', cause: 'volume' }));
    await world.until(() => tasks(world).length === 1, 40_000);
    expect(world.agentOn('host-0').earmarks.map(({ job }) => job)).not.toContain('db');
  });

  test('while it backs off, if the agent sets its cpus aside for the role', async () => {
    const agents = [{ resources: 'cpus(prod):2;mem(prod):1024;disk(prod):500' }];
    const { world } = await withDatabase({ backoff: { initial: '20s' } }, { agents });
    await world.submit({ name: 'filler', instances: 5 });
    await world.run(5000);
    world.crashTaskOf('db');
    await world.run(40_000);
    expect([tasks(world).length, world.mesos.runningTasks().length]).toEqual([1, 2]);
  });

  test('but not if services leave too little for it', async () => {
    const { world } = await withDatabase({ resources: { cpus: 3, mem: 64 } }, { agents: [AGENT] });
    await stop(world);
    await world.deploy({ name: 'web', instances: 2 });
    await world.change((commands) => commands.start('db', OPERATOR));
    await world.deploy({ name: 'other' });
    expect(world.agentOn('host-0').earmarks).toEqual([]);
  });
});

describe('after a restore from an older backup', () => {
  const ids = (world: World, state: string) => volumes(world).flatMap((one) => (one.state === state ? one.id : []));

  test('a job that is submitted again gets its data back, and the same name in another pool does not', async () => {
    const world = await start();
    await world.change((commands) => commands.setPools([{ name: 'eng' }]));
    const backup = world.store.database.copy();
    await world.deploy({ ...DB, instances: 2 });
    const before = held(world).sort();
    await restore(world, backup);
    await confirm(world);
    await world.crashAndRestart();
    await world.deploy({ ...DB, pool: 'eng' });
    expect(ids(world, 'orphaned')).toEqual(before);
    await world.change((commands) => commands.delete('db', OPERATOR));
    await world.run(15_000);
    expect(world.plan(jobWith({ ...DB, instances: 3 })).summary).toMatch(/Creates 1 volume.*Attaches 2 existing/);
    await world.deploy({ ...DB, instances: 2 });
    expect([ids(world, 'attached'), held(world).length, reserved(world, 'cpus')]).toEqual([before, 3, 2]);
  });

  test('an adopted task that ends is followed by one on the same volume, and not on the one it had left', async () => {
    const { world, volume: old } = await withDatabase();
    const backup = world.store.database.copy();
    await stop(world);
    await destroy(world, old.id, true);
    await world.change((commands) => commands.start('db', OPERATOR));
    await untilRunning(world);
    const current = ids(world, 'attached');
    await restore(world, backup);
    await confirm(world);
    world.crashTaskOf('db');
    await world.run(20_000);
    expect([ids(world, 'attached'), ids(world, 'orphaned'), tasks(world).length]).toEqual([current, [old.id], 1]);
  });

  test('a volume that the backup knows as empty is not given up while its agent is drained', async () => {
    const world = await start();
    await world.submit(DB);
    await world.until(() => [...world.store.database.volumes.values()].some(({ phase }) => phase === 'created'));
    const backup = world.store.database.copy();
    await untilRunning(world);
    const [{ id, hostname }] = volumes(world);
    await stop(world);
    await restore(world, backup);
    await world.change((commands) => commands.setHostModes([hostname], 'draining'));
    await confirm(world);
    await world.run(60_000);
    expect(volumes(world)).toMatchObject([{ id, state: 'attached' }]);
  });

  test('a job is refused that wants volumes which lie on two agents', async () => {
    const { world, volume } = await withDatabase();
    await stop(world);
    const backup = world.store.database.copy();
    const startWithLog = async () => {
      await world.submit({ ...DB, persistentVolumes: [LOG] });
      await world.change((commands) => commands.start('db', OPERATOR));
      await untilRunning(world);
    };
    await destroy(world, volume.id, true);
    await world.change((commands) => commands.setHostModes([volume.hostname], 'draining'));
    await startWithLog();
    await stop(world);
    await restore(world, backup);
    await confirm(world);
    await startWithLog();
    await expect(world.submit({ ...DB, persistentVolumes: [DATA, LOG] })).rejects.toThrow('no task can have both');
  });

  test('an orphan that is forgotten is not attached again', async () => {
    const world = await start();
    await world.run(1000);
    const backup = world.store.database.copy();
    await world.deploy(DB);
    const [{ id }] = volumes(world);
    await restore(world, backup);
    await destroy(world, id, true);
    await world.crashAndRestart();
    await world.run(65_000);
    await confirm(world);
    await world.deploy(DB);
    expect(ids(world, 'orphaned')).toEqual([id]);
  });
});

describe('destroying a volume', () => {
  test('is refused while a task has it, is audited, and outlasts a crash', async () => {
    const { world, volume } = await withDatabase();
    for (const forget of [false, true])
      await expect(destroy(world, volume.id, forget)).rejects.toMatchObject({ code: 'volume-in-use' });
    await expect(destroy(world, 'none')).rejects.toMatchObject({ code: 'volume-not-found' });
    await stop(world);
    expect(await destroy(world, volume.id)).toMatchObject({ state: 'destroying' });
    await world.crashAndRestart();
    await world.until(() => volumes(world).length === 0);
    expect(operations(world).slice(-2)).toEqual(['destroy', 'unreserve']);
    expect(world.mesos.reservations()).toEqual([]);
    const entries = world.store.writes.flatMap((write) => (write.type === 'log' ? [write.entry] : []));
    expect(entries.at(-1)).toMatchObject({ action: 'volume.destroy', object: volume.id, pools: ['default'] });
    await world.change((commands) => commands.start('db', OPERATOR));
    await untilRunning(world);
    expect(held(world)).not.toContain(volume.id);
  });

  test('after a restore, ours without a record are orphaned, and nothing changes while it is held', async () => {
    const world = await start({ agents: [AGENT, { resources: 'cpus:4;mem:1024;disk(prod):500' }] });
    await world.run(1000);
    const backup = world.store.database.copy();
    await world.deploy({ ...DB, instances: 2 });
    const { length } = operations(world);
    await restore(world, backup);
    expect(volumes(world)).toMatchObject([0, 1].map((instance) => ({ job: 'db', instance, state: 'orphaned' })));
    await expect(destroy(world, volumes(world)[0].id)).rejects.toMatchObject({ code: 'volume-in-use' });
    expect(operations(world)).toHaveLength(length);
    await world.change((commands) => commands.confirmRecovery());
    await world.run(90_000);
    expect([held(world).length, reserved(world, 'cpus')]).toEqual([2, 0]);
    for (const { id } of volumes(world)) await destroy(world, id);
    await world.until(() => volumes(world).length + held(world).length === 0);
  });
});

test("another framework's data and an operator's reservation are never changed", async () => {
  const world = await start({ settings: { reservationLabels: [FRAMEWORK_LABEL] } });
  plantForeignData(world);
  world.mesos.faults.reserve({ agent: world.mesos.agentIdOn('host-0'), role: 'prod', resources: 'cpus:1' });
  const before = world.mesos.reservations();
  await world.deploy({ ...DB, instances: 4 });
  await stop(world);
  for (const { id } of volumes(world)) await destroy(world, id);
  await expect(destroy(world, 'theirs')).rejects.toMatchObject({ code: 'volume-not-found' });
  await world.run(30_000);
  expect(world.mesos.reservations()).toEqual(before);
});

test('a daemon is updated beside a database that has reserved most of the agent', async () => {
  const { world } = await withDatabase({ resources: { cpus: 3, mem: 64 } }, { agents: [AGENT] });
  await world.deploy({ name: 'logs', kind: 'daemon' });
  await world.run(70_000);
  await world.submit({ name: 'logs', kind: 'daemon', env: { RELEASE: '2' }, resources: { cpus: 1, mem: 128 } });
  await world.run(30_000);
  expect(world.mesos.runningTasks().find(({ job }) => job === 'logs')!.env.RELEASE).toBe('2');
});

test('a canary with a sidecar gets its volume back, and the others wait for promotion', async () => {
  const sidecars = [{ name: 'backup', command: 'sleep 1000000', resources: { cpus: 0.1, mem: 32 } }];
  const pod = { instances: 2, sidecars, sharedDirs: ['data'], container: { type: 'mesos' }, update: { canary: 1 } };
  const { world } = await withDatabase(pod);
  const before = held(world);
  await world.submit({ ...DB, ...pod, resources: { cpus: 1.5, mem: 64 } });
  await world.until(() => world.views.job('db').status === 'canary');
  expect(reserved(world, 'cpus')).toBeCloseTo(2.9);
  await world.change((commands) => commands.promote('db', OPERATOR));
  await world.until(() => world.views.job('db').rollout?.state === 'done');
  expect(held(world)).toEqual(before);
});
