import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World, type WorldOptions } from '../world/world.js';

const DAEMON = { name: 'logs', kind: 'daemon' };
const cpus = (count: number) => ({ resources: { cpus: count, mem: 64 } });
const on = (hostname: string) => ({ constraints: [['hostname', 'IS', hostname]] });

const tasks = (world: World) => world.mesos.runningTasks().filter(({ job }) => job === 'logs');
const numbers = (world: World) =>
  Object.fromEntries(tasks(world).map(({ hostname, instance }) => [hostname, instance]));
const hosts = (world: World) => Object.keys(numbers(world)).sort();
const logs = (world: World) => world.views.job('logs');
const untilReady = (world: World, count: number, withinMs?: number) =>
  world.until(() => logs(world).counts.ready === count && tasks(world).length === count, withinMs);
const setMode = (world: World, hostname: string, mode: 'up' | 'draining', request = {}) =>
  world.change((commands) => commands.setHostModes([hostname], mode, request));

async function withDaemon(options: WorldOptions = {}, fields: object = {}) {
  const world = await World.start(options);
  await world.deploy({ ...DAEMON, ...fields });
  return world;
}

/** Returns the fewest tasks that were ready on the way. */
async function update(world: World, fields: object) {
  let fewest = Infinity;
  await world.submit({ ...DAEMON, env: { RELEASE: '2' }, ...fields });
  world.watch = () => {
    fewest = Math.min(fewest, logs(world).counts.ready);
    expect(hosts(world)).toHaveLength(tasks(world).length);
  };
  await world.until(() => logs(world).rollout?.state === 'done' && !logs(world).startup, 300_000);
  world.watch = () => {};
  return fewest;
}

describe('which agents have a task', () => {
  test('each that the constraints allow, with its endpoint', async () => {
    const fields = { constraints: [['hostname', 'UNLIKE', 'host-1']], ports: [{ name: 'http' }] };
    const world = await withDaemon({}, fields);
    expect(hosts(world)).toEqual(['host-0', 'host-2']);
    expect(logs(world)).toMatchObject({ instances: 2, condition: 'well', startup: undefined });
    expect(world.views.endpoints()[0].endpoints).toHaveLength(2);
  });

  test('none whose room is all reserved for another role', async () => {
    const world = await withDaemon({ agents: [{}, { resources: 'cpus(public):8;mem(public):4096' }] });
    expect(logs(world)).toMatchObject({ instances: 1, condition: 'well' });
  });

  test('a change of constraints adds and removes instances, and restarts no other', async () => {
    const world = await withDaemon({}, { constraints: [['hostname', 'LIKE', 'host-[01]']] });
    const kept = tasks(world).find(({ hostname }) => hostname === 'host-1');
    const next = { ...DAEMON, constraints: [['hostname', 'LIKE', 'host-[12]']] };
    expect(world.plan({ ...logs(world).spec, ...next } as never).instances).toEqual({
      start: 1,
      replace: 0,
      stop: 1,
      keep: 1,
    });
    await world.submit(next);
    await world.run(5000);
    expect(hosts(world)).toEqual(['host-1', 'host-2']);
    expect(tasks(world)).toContainEqual(kept);
    expect(logs(world).rollout?.state).toBe('done');
  });

  test('agents that a change excludes lose their tasks within maxUnavailable', async () => {
    const world = await withDaemon({ agents: 6 });
    let mostStopping = 0;
    await world.submit({ ...DAEMON, ...on('host-0'), update: { maxUnavailable: 2 } });
    world.watch = () => void (mostStopping = Math.max(mostStopping, logs(world).stoppingTasks));
    await world.until(() => logs(world).rollout?.state === 'done', 10_000);
    expect([mostStopping, hosts(world), logs(world).instances]).toEqual([2, ['host-0'], 1]);
  });

  test('a move to agents where it fails leaves the old agents their tasks', async () => {
    const world = await withDaemon({}, { constraints: [['hostname', 'LIKE', 'host-[01]']] });
    const before = tasks(world);
    await update(world, { ...on('host-2'), command: 'exit 1' });
    expect(logs(world)).toMatchObject({ instances: 2, rollout: { kind: 'rollback' } });
    expect(tasks(world)).toEqual(before);
  });

  test('its spec can be submitted again as it is shown', async () => {
    const world = await withDaemon();
    for (const { spec } of [logs(world), ...world.views.versions('logs')])
      expect(world.plan(jobWith(spec)).action).toBe('none');
  });

  test('why says so if no agent is allowed', async () => {
    const world = await withDaemon({}, { constraints: [['rack', 'IS', 'r9']] });
    expect(world.whyText('logs')).toContain('No agent has the attribute rack');
  });

  test('it cannot be scaled', async () => {
    const world = await withDaemon();
    await expect(world.change((commands) => commands.scale('logs', 0, OPERATOR))).rejects.toMatchObject({
      code: 'wrong-kind',
    });
  });

  test('a new agent wakes suppressed offers, and costs one record', async () => {
    const world = await withDaemon();
    await world.run(30_000);
    expect(world.calls.findLast(({ type }) => type === 'SUPPRESS' || type === 'REVIVE')?.type).toBe('SUPPRESS');
    const before = world.store.writes.length;
    world.mesos.addAgent({});
    await untilReady(world, 4, 10_000);
    expect(world.store.writes.slice(before).filter(({ type }) => type === 'agent-instance')).toHaveLength(1);
  });

  test('it finds the agents by their offers if the master will not list them', async () => {
    const world = new World({});
    world.isOperatorApiRefused = true;
    world.startScheduler();
    await world.untilSubscribed();
    await world.submit(DAEMON);
    await untilReady(world, 3);
    world.mesos.addAgent({});
    await untilReady(world, 4, 10_000);
  });
});

describe('instance numbers', () => {
  test('hold across a failure, a restart and a takeover', async () => {
    const world = await withDaemon({ agents: 5 });
    const before = numbers(world);
    world.crashTaskOf('logs');
    await world.change((commands) => commands.stop('logs', OPERATOR));
    await untilReady(world, 0);
    await world.crashAndRestart();
    await world.change((commands) => commands.start('logs', OPERATOR));
    await untilReady(world, 5);
    expect(numbers(world)).toEqual(before);
  });

  test('that were given out after a backup are learned by the restored store, which restarts nothing', async () => {
    const world = await withDaemon({ agents: 1 });
    const backup = world.store.database.copy();
    for (const hostname of ['host-z', 'host-a']) world.mesos.addAgent({}, hostname);
    await untilReady(world, 3);
    const before = tasks(world);
    world.leader!.clock.die();
    backup.scheduler = { ...backup.scheduler!, restore: 'waiting' };
    world.store.database = backup;
    world.startScheduler();
    await world.run(5000);
    await world.change((commands) => commands.subscribeRestored());
    await world.run(10_000);
    await world.change((commands) => commands.confirmRecovery());
    await world.run(10_000);
    expect(tasks(world)).toEqual(before);
    expect(logs(world)).toMatchObject({ instances: 3, counts: { ready: 3 } });
  });

  test.each([false, true])(
    'pass to an agent that returns with a new id (out of reach first: %s)',
    async (wasUnreachable) => {
      const world = await withDaemon();
      const before = numbers(world);
      if (wasUnreachable) world.mesos.partition('host-1');
      await world.run(1000);
      world.referee.noteAgentGone('host-1');
      world.mesos.reinstall('host-1');
      await world.run(90_000);
      expect(numbers(world)).toEqual(before);
      expect(logs(world)).toMatchObject({ instances: 3, counts: { ready: 3 } });
    },
  );
});

describe('room', () => {
  test('a daemon comes first on a new agent, whatever the priority of other work', async () => {
    const world = await withDaemon({ agents: 1 });
    await world.submit({ name: 'flood', kind: 'batch', instances: 100, priority: 10 });
    await world.run(5000);
    world.mesos.addAgent({});
    await untilReady(world, 2, 5000);
  });

  test('every full agent is earmarked while its tasks can end', async () => {
    const world = await World.start();
    await world.submit({ name: 'flood', kind: 'batch', instances: 1000, command: 'sleep 20' });
    await world.run(3000);
    await world.submit({ ...DAEMON, ...cpus(3) });
    await world.run(1000);
    expect(world.views.overview().earmarks).toBe(3);
    await untilReady(world, 3, 25_000);
  });

  test('it preempts on each full agent, for the instance of that agent', async () => {
    const world = await World.start({ settings: { preemption: 'all' } });
    await world.deploy({ instances: 24, preemptible: true, disruption: { maxUnavailable: 9 } });
    await world.submit({ ...DAEMON, priority: 1 });
    await untilReady(world, 3);
    await world.run(1000);
    expect(world.sent('KILL')).toHaveLength(3);
    expect([...world.store.database.log.values()].filter(({ outcome }) => outcome === 'placed')).toHaveLength(3);
  });

  test('an agent without room shows in why, and holds up neither the start nor a rollout', async () => {
    const world = await World.start();
    await world.deploy({ ...cpus(8), ...on('host-0') });
    await world.submit(DAEMON);
    await world.until(() => !logs(world).startup, 10_000);
    expect(world.whyText('logs')).toContain('It has no room on host-0');
    expect(await update(world, {})).toBe(1);
    expect(logs(world)).toMatchObject({ condition: 'degraded', rollout: { kind: 'update' } });
    await world.change((commands) => commands.stop('web', OPERATOR));
    await untilReady(world, 3, 10_000);
  });

  test('a task stays where its larger successor would not fit, until it does', async () => {
    const world = await withDaemon();
    await world.deploy({ ...cpus(7), ...on('host-0') });
    await update(world, cpus(2));
    expect(logs(world)).toMatchObject({ counts: { ready: 3 }, rollout: { kind: 'update', outdated: 1 } });
    expect(world.whyText('logs')).toContain('could not start on host-0');
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.until(() => tasks(world).filter(({ env }) => env.RELEASE === '2').length === 3, 15_000);
  });

  test('an update that fits nowhere stops nothing, and is rolled back', async () => {
    const world = await withDaemon();
    expect(await update(world, { ...cpus(9), update: { deadline: '30s' } })).toBe(3);
    expect(logs(world).rollout?.kind).toBe('rollback');
  });
});

describe('an agent that is out of reach', () => {
  test('keeps its instance, holds up no rollout, and is updated when it returns', async () => {
    const world = await withDaemon();
    world.mesos.partition('host-1');
    await world.run(300_000);
    expect(logs(world)).toMatchObject({ instances: 3, counts: { unreachable: 1 } });
    expect(world.launched).toHaveLength(3);
    await update(world, {});
    expect(logs(world).rollout?.kind).toBe('update');
    world.mesos.heal('host-1');
    await world.until(() => tasks(world).filter(({ env }) => env.RELEASE === '2').length === 3);
  });

  test.each([
    ['Mesos calls it gone', (world: World) => world.mesos.markGone('host-1')],
    ['its task is given up', (world: World) => setMode(world, 'host-1', 'draining', { force: true })],
    ['its task is forgotten', (world: World) => world.run(1_200_000)],
  ])('loses its instance when %s', async (_name, act) => {
    const world = await withDaemon({ settings: { historyMaxAgeMs: 300_000 } });
    world.mesos.partition('host-1');
    await world.run(10_000);
    world.referee.noteForce(() => true);
    await act(world);
    await world.run(5000);
    expect(logs(world)).toMatchObject({ instances: 2, condition: 'well' });
  });
});

describe('updates and drains', () => {
  test.each([
    [undefined, 5],
    [2, 4],
    ['50%', 3],
  ])('an update with maxUnavailable %s leaves %i of 6 ready, and keeps the room', async (maxUnavailable, fewest) => {
    const world = await withDaemon({ agents: 6 });
    await world.submit({ name: 'flood', kind: 'batch', instances: 100 });
    await world.run(3000);
    expect(await update(world, { update: { maxUnavailable } })).toBe(fewest);
    expect(tasks(world).map(({ env }) => env.RELEASE)).toEqual(Array(6).fill('2'));
  });

  test('a broken update takes down one agent, and is rolled back', async () => {
    const world = await withDaemon();
    expect(await update(world, { command: 'exit 1' })).toBe(2);
    expect(logs(world)).toMatchObject({ counts: { ready: 3 }, rollout: { kind: 'rollback' } });
  });

  test.each([{}, { deadlineMs: 5000 }])('a drain stops it last, and undrain brings it back (%j)', async (terms) => {
    const world = await withDaemon();
    const before = numbers(world);
    await world.submit({
      kind: 'batch',
      command: 'deadlineMs' in terms ? 'slow-to-stop' : 'sleep 20',
      ...on('host-0'),
    });
    await world.run(2000);
    const [host] = await setMode(world, 'host-0', 'draining', terms);
    expect(host.holdups.at(-1)).toMatchObject({ job: 'logs', cause: 'daemon' });
    await world.until(() => logs(world).counts.ready === 2);
    expect(world.mesos.runningTasks().filter(({ job }) => job === 'web')).toEqual([]);
    await untilReady(world, 2);
    expect(logs(world)).toMatchObject({ instances: 2, condition: 'well' });
    await world.crashAndRestart();
    await setMode(world, 'host-0', 'up');
    await untilReady(world, 3);
    expect(numbers(world)).toEqual(before);
  });
});

describe('with dependencies', () => {
  const TASK = { kind: 'batch', command: 'sleep 5' };

  test('as a parent it fires a template once it is available, and again after each update', async () => {
    const world = await World.start();
    await world.submit({ ...TASK, name: 'check', after: 'logs', schedule: { on: 'after' } });
    const fired = () => world.views.job('check').schedule?.fired;
    await world.submit({ ...DAEMON, update: { minReady: '20s' } });
    await world.run(15_000);
    expect(fired()).toBe(0);
    await world.run(20_000);
    world.mesos.addAgent({});
    await world.run(120_000);
    expect(fired()).toBe(1);
    await update(world, {});
    await world.run(1000);
    expect(fired()).toBe(2);
  });

  test('as a dependent it neither launches, earmarks nor preempts before its release', async () => {
    const world = await World.start({ settings: { preemption: 'all' } });
    await world.submit({ ...TASK, name: 'flood', command: 'sleep 300', instances: 16, preemptible: true });
    await world.run(2000);
    await world.submit({ ...DAEMON, ...cpus(3), priority: 1, after: 'setup' });
    await world.run(120_000);
    expect([hosts(world), world.views.overview().earmarks, world.sent('KILL')]).toEqual([[], 0, []]);
    expect(world.whyText('logs')).not.toContain('no room');
    await world.submit({ ...TASK, name: 'setup' });
    await untilReady(world, 3, 120_000);
  });

  test('an update that waits takes no task away, even from an agent that it excludes', async () => {
    const world = await withDaemon();
    const before = tasks(world);
    await world.submit({ ...DAEMON, ...on('host-0'), env: { RELEASE: '2' }, after: 'setup' });
    await world.run(20_000);
    await world.crashAndRestart();
    await world.run(20_000);
    expect(tasks(world)).toEqual(before);
    await world.submit({ ...TASK, name: 'setup' });
    await world.until(() => logs(world).rollout?.state === 'done');
    expect(tasks(world)).toMatchObject([{ hostname: 'host-0', env: { RELEASE: '2' } }]);
  });
});
