import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const ONE_SHOT = { kind: 'batch', command: 'true', retries: 0 };
const succeeded = (world: World) => () => world.leader?.engine.views!.job('web').status === 'succeeded';

describe('launching', () => {
  test("pools an agent's offers into one ACCEPT, with every port distinct and offered", async () => {
    const world = await World.start({ agents: [{ resources: 'cpus:101;mem:20000;ports:[31000-31099,32000-32101]' }] });
    const ports = [{ name: 'a' }, { name: 'b' }];
    // A job that cannot fit yet keeps offers coming, so what the first one frees arrives beside the rest.
    await world.submit({ ...ONE_SHOT, name: 'first', command: 'sleep 1', instances: 50, ports });
    await world.submit({ name: 'waiting', resources: { cpus: 1, mem: 1_000_000 } });
    await world.until(() => world.views.job('first').status === 'succeeded');
    await world.run(300);
    await world.deploy({ instances: 100, ports });

    const accept = world.sent('ACCEPT').at(-1)!;
    expect(accept.offerIds.length).toBeGreaterThan(1);
    expect(new Set(accept.launched.flatMap((task) => task.ports)).size).toBe(200);
  });

  test('fits three tasks of 0.1 cpus into 0.3, and not a fourth', async () => {
    const world = await World.start({ agents: [{ resources: 'cpus:0.3;mem:1000' }] });
    await world.submit({ instances: 4, resources: { cpus: 0.1, mem: 32 } });
    await world.run(10_000);
    expect(world.views.job('web').counts).toMatchObject({ running: 3, pending: 1 });
  });

  test('meets one need from reserved and unreserved cpus, with an entry for each', async () => {
    const world = await World.start({
      agents: [{ resources: 'cpus:2;cpus(prod):3;mem:1000' }],
      settings: { roles: ['prod'] },
    });
    await world.deploy({ resources: { cpus: 4, mem: 32 } });
    const cpus = world.launched[0]!.info.resources!.filter(({ name }) => name === 'cpus');
    expect(cpus.map(({ scalar, reservations }) => [scalar!.value, reservations?.[0]?.role])).toEqual([
      [3, 'prod'],
      [1, undefined],
    ]);
  });

  test('two tasks with one static port never share an agent', async () => {
    const world = await World.start({ agents: 2 });
    for (const name of ['a', 'b', 'c']) await world.submit({ name, ports: [{ name: 'http', port: 80 }] });
    await world.run(10_000);
    expect(
      world.mesos
        .runningTasks()
        .map(({ hostname }) => hostname)
        .sort(),
    ).toEqual(['host-0', 'host-1']);
  });

  test('a worker that dies costs no task and no retry', async () => {
    const world = await World.start();
    world.workers.deathRate = 0.7;
    await world.submit({ ...ONE_SHOT, instances: 100 });
    await world.until(succeeded(world));
    expect(world.leader!.engine.counters.failedBuilds).toBeGreaterThan(0);
    expect(world.launched).toHaveLength(100);
  });

  test.each([
    ['at once while the master keeps up', 100, 0, 15],
    ['within 40 ms while the master is behind', 400, 15, 55],
  ])('steady updates are committed %s', async (_when, unanswered, leastGapMs, mostGapMs) => {
    const world = await World.start({ agents: [{ resources: 'cpus:300;mem:100000' }] });
    await world.deploy({});
    await world.run(1000);
    const { link, engine } = world.leader!;
    const { taskId, agentId } = world.launched[0];
    link.acknowledgeBatch = () => {};
    const inject = (n) => {
      const update = { taskId, agentId, state: 'TASK_RUNNING', healthy: n % 2 === 0, uuid: (4096 + n).toString(16) };
      link.inject({ type: 'update', update: update as never });
    };
    for (let n = 0; n < unanswered; n++) inject(n);
    await world.run(100);
    const before = engine.counters.commits;
    for (let n = 0; n < 200; n++) {
      link.inject({
        type: 'update',
        update: { taskId, agentId, state: 'TASK_RUNNING', healthy: n % 2 === 0 } as never,
      });
      await world.run(5);
    }
    const gapMs = 1000 / (engine.counters.commits - before);
    expect(gapMs).toBeGreaterThan(leastGapMs);
    expect(gapMs).toBeLessThan(mostGapMs);
  });

  test('launches wait while acks are behind, and the stream is still read', async () => {
    const world = await World.start({ agents: Array(40).fill({ resources: 'cpus:300;mem:100000' }) });
    world.leader!.link.acknowledgeBatch = () => {};
    await world.submit({ ...ONE_SHOT, instances: 40_000 });
    await world.run(1500);
    const { length } = world.launched;
    world.mesos.rescindOffers();
    await world.run(1500);
    expect(world.launched).toHaveLength(length);
    expect(length).toBeLessThan(20_000);
    expect(world.leader!.engine.counters.rescinds).toBeGreaterThan(0);
  });
});

describe('an ACCEPT is never sent twice', () => {
  test.each(['failed', 'answer-lost', 'late'] as const)(
    'one that %s has its offers declined, and then its task reconciled',
    async (fate) => {
      const world = await World.start({ agents: 1 });
      await world.run(100);
      world.network.fateOf = ({ type }) =>
        type === 'ACCEPT' && world.sent('ACCEPT').length === 1 ? fate : 'delivered';
      await world.submit({ ...ONE_SHOT, command: 'sleep 5' });
      await world.until(succeeded(world));

      const [accept] = world.sent('ACCEPT');
      expect(world.launched).toHaveLength(fate === 'answer-lost' ? 1 : 2);
      expect(world.leader!.engine.counters.failedLaunchCalls).toBe(1);
      if (fate === 'answer-lost') return;
      const [next, last] = world.calls
        .slice(world.calls.indexOf(accept!) + 1)
        .filter(({ type }) => type === 'DECLINE' || type === 'RECONCILE');
      expect(next).toMatchObject({ type: 'DECLINE', offerIds: accept!.offerIds });
      expect(last).toMatchObject({ type: 'RECONCILE', taskIds: accept!.taskIds });
    },
  );

  test('one that gets 202 and is dropped is found by its silence', async () => {
    const world = await World.start();
    world.network.fateOf = ({ type }) =>
      type === 'ACCEPT' && world.sent('ACCEPT').length === 1 ? 'dropped' : 'delivered';
    await world.submit(ONE_SHOT);
    await world.until(succeeded(world), 15_000);
    expect(world.launched).toHaveLength(2);
  });

  test('a lost launch gets exactly one replacement, though the new master ignores the first RECONCILE', async () => {
    const world = await World.start();
    world.network.fateOf = ({ type }) => (type === 'ACCEPT' ? 'dropped' : 'delivered');
    await world.submit({});
    await world.until(() => world.launched.length === 1);
    const explicit = () => world.sent('RECONCILE').filter(({ taskIds }) => taskIds.length > 0);
    world.network.fateOf = ({ type }) => (type === 'RECONCILE' && explicit().length <= 1 ? 'dropped' : 'delivered');
    world.mesos.failOver();
    await world.run(60_000);
    expect(explicit().length).toBeGreaterThan(1);
    expect(world.launched).toHaveLength(2);
    expect(world.mesos.runningTasks()).toHaveLength(1);
  });

  test('one that still waits when the leading master changes is not sent', async () => {
    const world = await World.start();
    await world.run(200);
    world.store.commitMs = [500, 500];
    void world.submit(ONE_SHOT).catch(() => {});
    await world.until(() => world.store.writes.some(({ type }) => type === 'job'));
    await world.run(100);
    const staleOffers = [...world.leader!.link.heldOffers.keys()];
    world.mesos.failOver();
    await world.until(succeeded(world));
    expect(world.launched).toHaveLength(1);
    expect(staleOffers).not.toContain(world.sent('ACCEPT')[0]!.offerIds[0]);
    expect(world.store.database.tasks.size).toBe(2);
  });
});

describe('killing', () => {
  test('a KILL waits for its ACCEPT', async () => {
    const world = await World.start();
    await world.run(200);
    world.network.fateOf = ({ type }) => (type === 'ACCEPT' ? 'late' : 'delivered');
    await world.submit({});
    await world.until(() => world.launched.length === 1);
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.run(20_000);
    expect(world.views.job('web').status).toBe('stopped');
    expect(world.mesos.runningTasks()).toEqual([]);
  });

  test('a stop of 500 tasks is paced, and outlasts lost KILLs, a restart and an unreachable task', async () => {
    const agents = [{ resources: 'cpus:1;mem:64' }, { resources: 'cpus:499;mem:40000' }];
    const world = await World.start({ agents, settings: { killsPerSecond: 100, instancesPerTurn: 200 } });
    await world.deploy({ instances: 500 });
    world.mesos.partition('host-0');
    world.network.fateOf = ({ type }) => (type === 'KILL' ? 'dropped' : 'delivered');
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.run(3000);
    expect(world.sent('KILL').length).toBeGreaterThan(200);
    expect(world.sent('KILL').length).toBeLessThan(330);

    world.network.fateOf = () => 'delivered';
    await world.crashAndRestart();
    await world.until(() => world.views.job('web').status === 'stopped');
    expect(world.mesos.runningTasks()).toMatchObject([{ hostname: 'host-0' }]);
    world.mesos.heal('host-0');
    await world.run(10_000);
    expect(world.mesos.runningTasks()).toEqual([]);
  });

  test('a delete completes once an unreachable task is given up, which is killed when it returns to a job of the same name', async () => {
    const world = await World.start({ agents: 2 });
    await world.deploy({});
    const [old] = world.mesos.runningTasks();
    world.mesos.partition(old!.hostname);
    await world.change((commands) => commands.delete('web', OPERATOR));
    await world.until(() => world.views.overview().jobs === 0);
    await world.deploy({});
    await world.crashAndRestart();
    world.mesos.heal(old!.hostname);
    await world.run(10_000);
    expect(world.mesos.runningTasks()).toHaveLength(1);
    expect(world.mesos.runningTasks()[0]!.taskId).not.toBe(old!.taskId);
  });
});

test('the counters tell calls, offers, updates, acks, disconnects and losses', async () => {
  const world = await World.start({ agents: 2 });
  await world.deploy({ instances: 2 });
  await world.change((commands) => commands.scale('web', 1, OPERATOR));
  await world.run(5000);
  const { link, engine } = world.leader!;
  link.inject({ type: 'executor-lost', agentId: 'a', executorId: 'e', waitStatus: 0 });
  link.inject({ type: 'message', agentId: 'a', executorId: 'e', data: new Uint8Array(1) });
  link.inject({ type: 'agent-lost', agentId: 'a' });
  await world.run(100);
  link.cut();
  await world.run(1000);

  expect(engine.counters).toMatchObject({
    launchCalls: 2,
    tasksLaunched: 2,
    killCalls: 1,
    acksSent: world.sent('ACKNOWLEDGE').length,
    offersDeclined: world.sent('DECLINE').flatMap(({ offerIds }) => offerIds).length,
    disconnects: 1,
    resubscriptions: 1,
    lostAgents: 1,
    lostExecutors: 1,
    executorMessages: 1,
  });
  expect(engine.counters.updates.get('TASK_KILLED')).toBe(1);
  expect(world.leader!.lifecycle.map(({ type }) => type)).toEqual([
    'leading',
    'subscribed',
    'disconnected',
    'resubscribed',
  ]);
});
