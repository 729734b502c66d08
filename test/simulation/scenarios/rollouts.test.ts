import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const CHECKED = { ports: [{ name: 'http' }], healthCheck: { tcp: { port: 'http' }, delay: '2s' } };
const release = (name: string, fields: object = {}) => ({
  instances: 6,
  ...CHECKED,
  env: { RELEASE: name },
  ...fields,
});
const releases = (world: World) => [...new Set(world.mesos.runningTasks().map(({ env }) => env.RELEASE))];
const untilRolledOut = (world: World) =>
  world.until(() => world.leader?.engine.views!.job('web').rollout?.state !== 'rolling' && !!world.leader, 900_000);

/** The most tasks and the fewest endpoints seen from now on. */
function watchExtremes(world: World) {
  const extremes = { tasks: 0, endpoints: Infinity };
  world.watch = () => {
    const views = world.leader?.engine.views;
    if (!views) return;
    extremes.tasks = Math.max(extremes.tasks, views.overview().liveTasks + views.overview().pendingInstances);
    extremes.endpoints = Math.min(extremes.endpoints, views.endpoints()[0]!.endpoints.length);
  };
  return extremes;
}

describe('an update', () => {
  test.each([
    [{}, 7, 6],
    [{ maxSurge: 3, maxUnavailable: 0 }, 9, 6],
    [{ maxSurge: 0, maxUnavailable: 2 }, 6, 4],
    [{ maxSurge: 1, maxUnavailable: 1 }, 7, 5],
  ])('with %j runs at most %i tasks and serves from at least %i, across restarts', async (update, tasks, endpoints) => {
    const world = await World.start();
    await world.deploy(release('1', { update }));
    const extremes = watchExtremes(world);
    await world.submit(release('2', { update }));
    for (const waitMs of [1500, 2700, 900]) {
      await world.run(waitMs);
      await world.crashAndRestart();
    }
    await untilRolledOut(world);
    expect(extremes).toEqual({ tasks, endpoints });
    expect(releases(world)).toEqual(['2']);
    expect(world.mesos.startedCount).toBe(12);
  });

  test('whose tasks fail is rolled back by itself, and the old tasks are never touched', async () => {
    const world = await World.start();
    await world.deploy(release('1'));
    await world.submit(release('2', { command: 'exit 1' }));
    await world.run(60_000);
    expect(world.views.job('web')).toMatchObject({
      version: 3,
      spec: { env: { RELEASE: '1' } },
      rollout: { kind: 'rollback', state: 'done', reason: expect.stringContaining('3 new tasks failed') },
    });
    expect(world.sent('KILL')).toEqual([]);
    expect(world.warnings).toEqual(['rollout-failed']);
  });

  test('that never becomes healthy is rolled back at its deadline', async () => {
    const world = await World.start();
    await world.deploy(release('1'));
    await world.submit(
      release('2', {
        healthCheck: { tcp: { port: 'http' }, delay: '1h' },
        command: 'never-healthy',
        update: { deadline: '1m' },
      }),
    );
    await world.run(55_000);
    expect(world.views.job('web').status).toBe('updating');
    await world.run(15_000);
    expect(world.views.job('web').rollout).toMatchObject({
      state: 'done',
      reason: expect.stringContaining('deadline'),
    });
    expect(releases(world)).toEqual(['1']);
  });

  test('that fails without automatic rollback stays where it is until somebody rolls back', async () => {
    const world = await World.start();
    await world.deploy(release('1'));
    await world.submit(release('2', { command: 'exit 1', update: { autoRollback: false } }));
    await world.run(600_000);
    expect(world.views.why('web').reasons[0]).toContain('paceline rollback web');
    expect(world.views.job('web').counts.ready).toBe(6);
    await world.change((commands) => commands.rollBack('web', undefined, OPERATOR));
    await untilRolledOut(world);
    expect(world.views.versions('web').map(({ cause }) => cause)).toEqual(['rollback', 'update', 'create']);
  });

  test('never has more tasks, live or queued, than its instances and its surge, though all keep failing', async () => {
    const world = await World.start();
    const failing = { instances: 10, command: 'sleep 5; exit 1', update: { maxSurge: 2, maxFailures: 1000 } };
    await world.submit(release('1', failing));
    const extremes = watchExtremes(world);
    await world.run(30_000);
    expect(extremes.tasks).toBe(10);
    await world.until(() => world.views.job('web').counts.ready === 10);
    await world.submit(release('2', failing));
    await world.run(120_000);
    expect(extremes.tasks).toBe(12);
  });

  describe('of a UNIQUE job that fills every agent', () => {
    const full = (name: string, update: object) =>
      release(name, { instances: 3, constraints: [['hostname', 'UNIQUE']], update });

    test('replaces in place, one at a time', async () => {
      const world = await World.start();
      await world.deploy(full('1', {}));
      const extremes = watchExtremes(world);
      await world.submit(full('2', {}));
      await untilRolledOut(world);
      expect(releases(world)).toEqual(['2']);
      expect(extremes.endpoints).toBe(2);
    });

    test('says why it waits, if the job forbids that', async () => {
      const world = await World.start();
      await world.deploy(full('1', { maxUnavailable: 0 }));
      await world.submit(full('2', { maxUnavailable: 0 }));
      await world.run(60_000);
      expect(releases(world)).toEqual(['1']);
      expect(world.views.why('web').reasons.join(' ')).toMatch(/3 ruled out by .*UNIQUE.*maxUnavailable is 0/);
    });
  });
});

test('restart replaces every task with one of the same spec', async () => {
  const world = await World.start();
  await world.deploy(release('1'));
  await world.change((commands) => commands.restart('web', OPERATOR));
  await untilRolledOut(world);
  expect(world.sent('KILL')).toHaveLength(6);
  expect(world.views.job('web').counts.ready).toBe(6);
});

test('a task leaves the endpoints a set time before its KILL', async () => {
  const world = await World.start();
  await world.deploy(
    release('1', {
      instances: 1,
      killDelay: '7s',
      labels: { tier: 'front' },
      ports: [{ name: 'http', servicePort: 10_080 }],
    }),
  );
  const { taskId, ports } = world.launched[0]!;
  expect(world.views.endpoints()).toMatchObject([
    {
      job: 'web',
      labels: { tier: 'front' },
      ports: [{ name: 'http', servicePort: 10_080 }],
      endpoints: [{ taskId, ports: { http: ports[0] } }],
    },
  ]);
  await world.change((commands) => commands.stop('web', OPERATOR));
  const leftAtMs = world.notices.findLast(({ type }) => type === 'endpoints')!.atMs;
  expect(world.views.endpoints()[0]!.endpoints).toEqual([]);
  await world.until(() => world.sent('KILL').length > 0);
  expect(world.sent('KILL')[0]!.atMs - leftAtMs).toBeGreaterThan(6900);
});

describe('draining', () => {
  const onFirstHost = (world: World) => world.mesos.runningTasks().filter(({ hostname }) => hostname === 'host-0');

  test('moves services away within their limits, lets batch tasks finish, and ends at undrain', async () => {
    const world = await World.start();
    await world.deploy(release('1'));
    await world.submit({ name: 'report', kind: 'batch', instances: 3, placement: 'spread', command: 'sleep 100' });
    await world.run(1000);
    const extremes = watchExtremes(world);
    expect(await world.change((commands) => commands.setHostModes(['host-0'], 'draining')[0])).toMatchObject({
      serviceTasks: 2,
      batchTasks: 1,
    });
    await world.run(30_000);
    expect(onFirstHost(world)).toMatchObject([{ job: 'report' }]);
    expect(extremes).toEqual({ tasks: 10, endpoints: 6 });

    await world.submit({ name: 'pinned', constraints: [['hostname', 'IS', 'host-0']] });
    await world.run(100_000);
    expect(onFirstHost(world)).toEqual([]);
    await world.change((commands) => commands.setHostModes(['host-0'], 'up'));
    await world.until(() => onFirstHost(world).length === 1, 2000);
  });

  test('keeps a service where it is while there is no room elsewhere', async () => {
    const world = await World.start({ agents: 1 });
    await world.deploy(release('1'));
    await world.change((commands) => commands.setHostModes(['host-0'], 'draining'));
    await world.run(600_000);
    expect(world.sent('KILL')).toEqual([]);
    expect(world.views.why('web').reasons[0]).toContain('1 being drained');
  });

  test('begins ahead of a Mesos maintenance window, and the inverse offer is accepted once the agent is empty', async () => {
    const world = await World.start({ settings: { maintenanceLeadMs: 60_000 } });
    await world.deploy(release('1'));
    world.mesos.scheduleMaintenance(['host-0'], world.time.nowMs + 300_000, 600_000);
    await world.run(230_000);
    expect(onFirstHost(world)).toHaveLength(2);
    expect(world.sent('ACCEPT_INVERSE_OFFERS')).toEqual([]);
    await world.run(40_000);
    expect(onFirstHost(world)).toEqual([]);
    expect(world.sent('ACCEPT_INVERSE_OFFERS')).toHaveLength(1);
    expect(world.views.agents({ limit: 1 }).items[0]!.mode).toBe('maintenance');
  });
});
