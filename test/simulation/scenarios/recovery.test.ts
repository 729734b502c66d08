import { describe, expect, test } from 'vitest';
import { MemoryStore } from '@paceline/store/testing';
import { OPERATOR, World } from '../world/world.js';

const confirm = (world: World) => world.change((commands) => commands.confirmRecovery());

describe('a task in doubt', () => {
  test.each([
    ['before its replacement', 10_000, 3],
    ['after its replacement', 60_000, 4],
  ])('that returns %s leaves the count at the target', async (_when, awayMs, launches) => {
    const world = await World.start();
    await world.deploy({ instances: 3 });
    world.mesos.partition('host-0');
    await world.run(awayMs);
    world.mesos.heal('host-0');
    await world.run(60_000);
    expect(world.launched).toHaveLength(launches);
    expect(
      world.mesos
        .runningTasks()
        .map(({ instance }) => instance)
        .sort(),
    ).toEqual([0, 1, 2]);
  });

  test("is replaced after the job's delay, counted across a restart", async () => {
    const world = await World.start();
    await world.deploy({ instances: 3, replaceUnreachableAfter: '5m' });
    world.mesos.partition('host-0');
    await world.run(200_000);
    await world.crashAndRestart();
    await world.run(90_000);
    expect(world.views.job('web').counts).toMatchObject({ running: 2, unreachable: 1 });
    await world.run(15_000);
    expect(world.views.job('web').counts).toMatchObject({ running: 3, unreachable: 0 });
  });

  test('that returns to a rack that another instance has taken is killed', async () => {
    const world = await World.start({ agents: [{ attributes: 'rack:a' }] });
    const constraints = [['rack', 'UNIQUE']];
    await world.deploy({ constraints });
    world.mesos.addAgent({ attributes: 'rack:b' });
    world.mesos.partition('host-0');
    await world.run(60_000);
    world.mesos.addAgent({ attributes: 'rack:a' });
    await world.deploy({ constraints, instances: 2 });
    world.mesos.heal('host-0');
    await world.run(30_000);
    expect(
      world.mesos
        .runningTasks()
        .map(({ rack }) => rack)
        .sort(),
    ).toEqual(['a', 'b']);
  });

  test('is never replaced if the job says so', async () => {
    const world = await World.start();
    await world.deploy({ instances: 3, replaceUnreachableAfter: 'never' });
    world.mesos.partition('host-0');
    await world.run(1_000_000);
    expect(world.launched).toHaveLength(3);
  });

  test('that finished while it was away ends its instance, and the replacement is killed', async () => {
    const world = await World.start({ agents: 2 });
    await world.submit({ kind: 'batch', command: 'sleep 60', retries: 1 });
    await world.run(2000);
    const { hostname } = world.mesos.runningTasks()[0]!;
    world.mesos.partition(hostname);
    await world.run(65_000);
    world.mesos.heal(hostname);
    await world.run(15_000);
    expect(world.views.job('web').status).toBe('succeeded');
    expect(world.sent('KILL')[0]!.taskIds).toEqual([world.launched[1]!.taskId]);
  });
});

describe('an operator must confirm', () => {
  test('before a partition runs everything twice, and replacements are then paced', async () => {
    const world = await World.start({ agents: 4, settings: { recoveriesPerSecond: 2 } });
    await world.deploy({ instances: 24, resources: { cpus: 0.1, mem: 32 } });
    for (const hostname of ['host-0', 'host-1', 'host-2']) world.mesos.partition(hostname);
    await world.run(600_000);
    expect(world.launched).toHaveLength(24);
    expect(world.warnings).toEqual(['replacements-paused']);
    expect(world.views.recovery().tasksInDoubt).toMatchObject({ count: 18, paused: true });
    expect(world.views.why('web').reasons[0]).toContain('paceline recovery confirm');

    await confirm(world);
    await world.run(4000);
    expect(world.launched.length).toBeLessThanOrEqual(24 + 9);
    await world.until(() => world.views.job('web').counts.running === 24);
  });

  test('unless the partition heals first', async () => {
    const world = await World.start();
    await world.deploy({ instances: 18 });
    for (const hostname of world.mesos.hostnames) world.mesos.partition(hostname);
    await world.run(100_000);
    for (const hostname of world.mesos.hostnames) world.mesos.heal(hostname);
    await world.run(10_000);
    expect(world.views.overview().needsConfirmation).toBe(false);
    expect(world.launched).toHaveLength(18);
  });

  test.each([2, 20])('before a wrong master runs %i tasks a second time', async (instances) => {
    const first = await World.start({ seed: 1 });
    await first.deploy({ instances });
    const second = new World({ seed: 2 });
    second.store.database = first.store.database;
    second.startScheduler();
    await second.run(600_000);
    expect(second.launched).toEqual([]);
    expect(second.views.overview().needsConfirmation).toBe(true);
  });

  async function startOnAnEmptyStore(instances: number) {
    const world = await World.start();
    await world.deploy({ instances });
    world.store.database = Object.assign(new MemoryStore(), { scheduler: world.store.database.scheduler });
    await world.crashAndRestart();
    await world.run(600_000);
    return world;
  }

  test('before a wrong database empties the cluster', async () => {
    const world = await startOnAnEmptyStore(20);
    expect(world.sent('KILL')).toEqual([]);
    expect(world.warnings).toEqual(['kills-paused']);
    expect(world.views.recovery().unknownTasks).toMatchObject({ count: 20, paused: true });
    await confirm(world);
    await world.run(10_000);
    expect(world.mesos.runningTasks()).toEqual([]);
  });

  test('but a few unknown tasks are killed unasked', async () => {
    expect((await startOnAnEmptyStore(3)).mesos.runningTasks()).toEqual([]);
  });
});

test('an operator can pause and resume all launches, across a restart', async () => {
  const world = await World.start();
  await world.change((commands) => commands.setLaunchesPaused(true));
  await world.submit({});
  await world.crashAndRestart();
  await world.run(60_000);
  expect(world.launched).toEqual([]);
  expect(world.views.why('web').reasons[0]).toContain('paused');
  await world.change((commands) => commands.setLaunchesPaused(false));
  await world.until(() => world.launched.length === 1);
});

test('every task is reconciled on a timer, all at once, and by name if that brings no news of it', async () => {
  const world = await World.start({ settings: { reconcileIntervalMs: 60_000 } });
  await world.deploy({});
  const before = world.sent('RECONCILE').length;
  await world.run(70_000);
  world.network.fateOf = ({ taskIds, type }) =>
    type === 'RECONCILE' && taskIds.length === 0 ? 'dropped' : 'delivered';
  await world.run(60_000);
  const rounds = world.sent('RECONCILE').slice(before);
  expect(rounds.map(({ taskIds }) => taskIds.length)).toEqual([0, 0, 1]);
});

test('a restored store waits, then adopts newer tasks, shows what it would do, and waits again', async () => {
  const world = await World.start();
  const ports = [{ name: 'http' }];
  await world.deploy({ instances: 2, ports });
  await world.change((commands) => commands.setLaunchesPaused(true));
  await world.submit({ name: 'report', kind: 'batch', command: 'true', instances: 3 });
  const backup = world.store.database.copy();
  await world.change((commands) => commands.setLaunchesPaused(false));
  await world.change((commands) => commands.restart('web', OPERATOR));
  await world.deploy({ instances: 3, ports });
  await world.run(30_000);
  await world.deploy({ name: 'newer' });
  const { endpoints } = world.views.endpoints().find(({ job }) => job === 'web')!;

  world.leader!.clock.die();
  backup.scheduler = { ...backup.scheduler!, launchesPaused: false, restore: 'waiting' };
  world.store.database = backup;
  const callCount = world.calls.length;
  world.startScheduler();
  await world.run(60_000);
  expect(world.leader!.engine.status).toMatchObject({
    subscribed: false,
    problem: expect.stringContaining('restored'),
  });
  await expect(confirm(world)).rejects.toMatchObject({ code: 'not-reconciled' });

  await world.change((commands) => commands.subscribeRestored());
  await world.run(60_000);
  expect(world.calls.slice(callCount).filter(({ type }) => type === 'KILL' || type === 'ACCEPT')).toEqual([]);
  expect(world.views.recovery()).toMatchObject({
    restore: 'held',
    unknownTasks: { count: 1 },
    wouldChange: [{ job: 'web', launch: 0, kill: 1 }],
  });
  expect(world.views.job('report').status).toBe('succeeded');

  await confirm(world);
  await world.run(60_000);
  // The version of an adopted task is not known.
  expect(world.views.endpoints()[0]!.endpoints).toEqual(endpoints.slice(0, 2).map((one) => ({ ...one, version: 0 })));
  expect(world.mesos.runningTasks()).toHaveLength(2);
  expect(world.calls.slice(callCount).filter(({ type }) => type === 'ACCEPT')).toEqual([]);
});

describe('with several schedulers', () => {
  async function startPair() {
    const world = await World.start({ leaseMs: 3000 });
    const [first, second] = [world.leader!, world.startScheduler()];
    await world.deploy({ instances: 2 });
    return { world, first, second };
  }

  test('a standby names the leader, and takes over at once after a stop', async () => {
    const { world, first, second } = await startPair();
    expect(second.engine.status).toMatchObject({ role: 'standby', leaderUrl: 'http://scheduler-0' });
    await expect(second.engine.read(() => 0)).rejects.toMatchObject({ code: 'not-leader' });
    first.engine.stop();
    await world.until(() => second.engine.status.subscribed, 500);
  });

  test('a leader frozen past its lease neither writes nor calls when it thaws', async () => {
    const { world, first, second } = await startPair();
    await world.submit({ name: 'busy', kind: 'batch', instances: 300, command: 'sleep 1' });
    await world.run(1060);
    first.clock.freeze();
    await world.until(() => second.engine.status.subscribed, 4000);
    const { commits } = first.engine.counters;
    first.clock.thaw();
    await world.until(() => world.views.job('busy').status === 'succeeded');
    expect(first.engine.status.role).toBe('standby');
    expect(first.engine.counters.commits).toBeLessThanOrEqual(commits + 1);
    expect(world.mesos.startedCount).toBe(302);
  });

  test('a leader that leads again kills and doubles nothing that the other launched', async () => {
    const { world, first, second } = await startPair();
    first.clock.freeze();
    await world.until(() => second.engine.status.subscribed);
    await world.deploy({ instances: 5 });
    first.clock.thaw();
    second.clock.die();
    await world.run(60_000);
    expect(world.leader).toBe(first);
    expect(world.sent('KILL')).toEqual([]);
    expect(world.launched).toHaveLength(5);
  });

  test('task ids stay unique under a leader whose clock is behind', async () => {
    const { world, first, second } = await startPair();
    second.clock.skewMs = -3_600_000;
    first.clock.die();
    await world.until(() => second.engine.status.subscribed);
    await world.deploy({ instances: 4 });
    const runs = [...world.store.database.tasks.keys()];
    expect(runs).toHaveLength(4);
    expect(runs).toEqual(runs.toSorted((a, b) => a - b));
  });
});

test('a store that takes longer to load than the lease lasts is loaded once, with the lease renewed meanwhile', async () => {
  const TURN_MS = 2000;
  let isSlow = false;
  const world = await World.start({
    agents: [{ resources: 'cpus:9000;mem:900000' }],
    leaseMs: 1000,
    sabotage: (options) => ({
      ...options,
      clock: {
        wallMs: () => options.clock.wallMs(),
        monotonicMs: () => options.clock.monotonicMs(),
        setTimer: (delayMs, run) => options.clock.setTimer(delayMs, run),
        defer: (run) => void options.clock.setTimer(isSlow ? TURN_MS : 0, run),
      },
    }),
  });
  // Loading this many takes more than one turn.
  await world.deploy({ instances: 2600 });
  world.leader!.clock.die();
  isSlow = true;
  const next = world.startScheduler();
  await world.until(() => next.engine.status.role === 'loading');
  const loadingFromMs = world.time.nowMs;
  await world.until(() => next.engine.status.role !== 'loading');
  expect(world.time.nowMs - loadingFromMs).toBeGreaterThan(1000);
  expect(next.engine.status.role).toBe('leader');
  expect(world.views.job('web').counts.running).toBe(2600);
});

test('a lone task that a master forgets is replaced unasked, if that master launched it', async () => {
  const world = await World.start();
  await world.deploy({});
  const { taskId, agentId } = world.launched[0]!;
  world.network.fateOf = ({ type }) => (type === 'RECONCILE' ? 'dropped' : 'delivered');
  world.leader!.link.inject({ type: 'update', update: { taskId, agentId, state: 'TASK_UNKNOWN' } as never });
  await world.until(() => world.launched.length === 2, 60_000);
  expect(world.warnings).toEqual([]);
});
