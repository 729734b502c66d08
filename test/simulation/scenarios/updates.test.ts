import type { StatusUpdate } from '@paceline/mesos/codec';
import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

function inject(world: World, fields: Partial<StatusUpdate>) {
  const { taskId, agentId } = world.launched[0]!;
  world.leader!.link.inject({ type: 'update', update: { taskId, agentId, ...fields } as StatusUpdate });
  return world.run(100);
}

const storedStatus = (world: World) => [...world.store.database.tasks.values()][0]!.status;

describe('updates', () => {
  test('one from an unknown agent is counted, and applied all the same', async () => {
    const world = await World.start();
    await world.deploy({});
    await inject(world, { state: 'TASK_FAILED', agentId: 'never-seen' });
    expect(world.leader!.engine.counters.updatesFromUnknownAgents).toBe(1);
    expect(storedStatus(world).state).toBe('failed');
  });

  test('one without health takes nothing back, and is not read as unhealthy', async () => {
    const world = await World.start();
    await world.deploy({ ports: [{ name: 'http' }], healthCheck: { tcp: { port: 'http' }, delay: '1s' } });
    await inject(world, { state: 'TASK_RUNNING' });
    expect(world.views.job('web').counts.healthy).toBe(1);
    await inject(world, { state: 'TASK_RUNNING', healthy: false });
    expect(world.views.job('web').counts).toMatchObject({ running: 1, healthy: 0, ready: 0 });
  });

  test.each(['TASK_GONE', 'TASK_RUNNING', 'TASK_FAILED', 'TASK_UNKNOWN'] as const)(
    'a late %s does not overwrite a stored end',
    async (state) => {
      const world = await World.start();
      await world.submit({ kind: 'batch', command: 'true' });
      await world.run(2000);
      await inject(world, { state, reason: 'REASON_RECONCILIATION' });
      await world.run(60_000);
      expect(storedStatus(world).state).toBe('succeeded');
      expect(world.launched).toHaveLength(1);
      expect(world.sent('KILL')).toEqual([]);
    },
  );

  test('an instance succeeds once, at whichever step the scheduler dies', async () => {
    for (let step = 1; step <= 80; step++) {
      const world = await World.start({ agents: 1 });
      await world.change((commands) => commands.setLaunchesPaused(true));
      await world.submit({ kind: 'batch', command: 'true', retries: 5 });
      const { clock, engine } = world.leader!;
      clock.stepsToLive = step;
      void engine.change((commands) => commands.setLaunchesPaused(false));
      await world.until(() => clock.isDead);
      world.startScheduler();
      await world.untilSubscribed();
      await world.change((commands) => commands.setLaunchesPaused(false));
      await world.until(() => world.views.job('web').status === 'succeeded', 60_000);
      await world.run(5000);
      expect(world.mesos.startedCount).toBe(1);
    }
  });

  test('50,000 unchanged answers on a slow store cost no write, while offers and users are still served', async () => {
    const world = await World.start();
    await world.deploy({});
    world.store.commitMs = [200, 200];
    const { taskId, agentId } = world.launched[0]!;
    const update = { taskId, agentId, state: 'TASK_RUNNING', reason: 'REASON_RECONCILIATION' } as StatusUpdate;
    const writesBefore = world.store.writes.length;
    for (let count = 0; count < 50_000; count++) world.leader!.link.inject({ type: 'update', update });
    await world.run(10);
    expect(world.store.writes).toHaveLength(writesBefore);
    await world.submit({ name: 'other' });
    await world.until(() => world.mesos.runningTasks().length === 2, 2000);
  });
});

describe('while the store fails', () => {
  test.each([5000, 90_000])(
    'for %i ms, nothing is acknowledged or launched, readiness says why, and work then resumes',
    async (outageMs) => {
      const world = await World.start();
      await world.submit({ kind: 'batch', instances: 200, command: 'sleep 1' });
      await world.run(1500);
      const { engine } = world.leader!;
      world.store.isDown = true;
      await world.run(2000);
      const sent = world.sent('ACCEPT').length + world.sent('ACKNOWLEDGE').length;
      await expect(engine.change((commands) => commands.stop('web', OPERATOR))).rejects.toMatchObject({
        code: 'store-unavailable',
      });
      await world.run(outageMs);
      expect(world.sent('ACCEPT').length + world.sent('ACKNOWLEDGE').length).toBe(sent);
      expect(engine.status.problem).toBe('The database is down.');

      world.store.isDown = false;
      await world.until(() => engine.views?.job('web').status === 'succeeded');
      expect(engine.status.problem).toBeUndefined();
      expect(world.mesos.startedCount).toBe(200);
    },
  );

  test('a change whose answer was lost can be repeated without harm', async () => {
    const world = await World.start();
    await world.submit({ kind: 'batch', command: 'true' });
    await world.run(2000);
    const runAgain = () => world.change((commands) => commands.start('web', { ...OPERATOR, idempotencyKey: 'k1' }));
    world.store.lostAnswerRate = 1;
    await expect(runAgain()).rejects.toThrow('may still take effect');
    world.store.lostAnswerRate = 0;
    await world.run(5000);
    await world.crashAndRestart();
    expect(await runAgain()).toMatchObject({ execution: 2, status: 'succeeded' });
    expect(world.mesos.startedCount).toBe(2);
  });
});

describe('the subscription', () => {
  test('stores the framework id before any call', async () => {
    const world = new World({});
    world.store.commitMs = [400, 400];
    world.watch = () => expect(world.calls.length === 0 || world.store.database.scheduler?.frameworkId).toBeTruthy();
    world.startScheduler();
    await world.run(5000);
    expect(world.calls.length).toBeGreaterThan(0);
  });

  test('running or stopping twice is harmless, and a stop leaves the tasks running', async () => {
    const world = await World.start();
    await world.deploy({ instances: 2 });
    const scheduler = world.leader!;
    expect(scheduler.engine.run()).toBe(scheduler.engine.run());
    scheduler.engine.stop();
    scheduler.engine.stop();
    await world.until(() => scheduler.exit === 'stopped');
    expect(world.mesos.runningTasks()).toHaveLength(2);
    expect(world.store.holder!.untilMs).toBe(0);
  });

  test.each([
    ['Framework has been removed', 'framework-removed', 'paceline framework reset'],
    ['Framework failed over', 'rival-scheduler', 'Stop one of the two'],
    ['Not authorized to use roles', 'subscription-refused', 'ACLs'],
  ])('the error "%s" stops the scheduler, with the remedy', async (message, code, remedy) => {
    const world = await World.start();
    const scheduler = world.leader!;
    scheduler.link.inject({ type: 'error', message });
    await world.until(() => scheduler.exit !== undefined);
    expect(scheduler.exit).toMatchObject({ code, message: expect.stringContaining(remedy) });
  });

  test.each([
    ['one of our own SUBSCRIBEs went unanswered', Infinity, true],
    ['the lease can still be renewed', 3000, false],
  ])(
    'an eviction is answered by subscribing again, a few times at most, if %s',
    async (_when, leaseMs, isUnanswered) => {
      const world = await World.start({ leaseMs });
      const scheduler = world.leader!;
      scheduler.link.hasUnansweredSubscribe = isUnanswered;
      for (let count = 0; count < 10 && !scheduler.exit; count++) {
        scheduler.link.inject({ type: 'error', message: 'Framework failed over' });
        await world.run(1000);
      }
      expect(scheduler.engine.counters.resubscriptions).toBe(3);
      expect(scheduler.exit).toMatchObject({ code: 'rival-scheduler' });
    },
  );

  test('a store with tasks and no framework id never takes a new id silently', async () => {
    const world = await World.start();
    await world.deploy({});
    world.leader!.clock.die();
    const { database } = world.store;
    database.scheduler = { ...database.scheduler!, frameworkId: undefined };
    const scheduler = world.startScheduler();
    await world.run(5000);
    expect(scheduler.exit).toMatchObject({ message: expect.stringContaining('paceline framework set-id') });
    expect(database.scheduler.frameworkId).toBeUndefined();
  });
});
