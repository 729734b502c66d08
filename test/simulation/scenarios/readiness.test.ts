// Readiness, as Mesos reports it and as the scheduler probes it.
import { taskView } from '@paceline/planner';
import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const PORTS = [{ name: 'admin' }, { name: 'http' }];
const CHECKED = { ports: PORTS, readiness: { http: { port: 'http', path: '/ready' } } };
const DOCKER = { ...CHECKED, container: { type: 'docker', image: 'web' } };

const stored = (world: World) => [...world.store.database.tasks.values()].map(taskView);
const first = (world: World) => stored(world)[0]!;
const serving = (world: World) => world.views.endpoints().flatMap(({ endpoints }) => endpoints.map((at) => at.taskId));

async function setCheck(world: World, result: 'pass' | 'fail' | 'empty', code?: number) {
  world.mesos.faults.setCheck({ taskId: first(world).taskId, result, ...(code && { code }) });
  await world.run(500);
}

async function deployed(fields: object) {
  const world = await World.start();
  await world.deploy(fields);
  return world;
}

describe('a check that Mesos runs', () => {
  test('keeps a running task out of the endpoints until it passes', async () => {
    const world = await World.start();
    await world.submit({ ...CHECKED, readiness: { ...CHECKED.readiness, delay: '20s' } });
    await world.run(10_000);
    expect(first(world)).toMatchObject({ state: 'running', readiness: 'pending' });
    expect(serving(world)).toEqual([]);
    expect(world.whyText('web')).toMatch(/1 task runs without passing the readiness check.* has had no result yet/);
    await world.run(15_000);
    expect(serving(world)).toEqual([first(world).taskId]);
    expect(world.readiness.probes).toEqual([]);
  });

  test.each([
    ['fail', 'status 503'],
    ['empty', 'no answer'],
  ] as const)('takes a task out of the endpoints at the result %s, and never kills it', async (result, fault) => {
    const world = await deployed(CHECKED);
    await setCheck(world, result);
    await world.run(5 * 60_000);
    expect(stored(world)).toMatchObject([{ state: 'running', readiness: 'failing', readinessFault: fault }]);
    expect(serving(world)).toEqual([]);
    expect(world.views.job('web')).toMatchObject({ condition: 'degraded', counts: { running: 1, ready: 0 } });
    expect(world.whyText('web')).toContain(`last got ${fault}`);
    expect(world.sent('KILL')).toEqual([]);
    await setCheck(world, 'pass');
    expect(serving(world)).toHaveLength(1);
    expect(world.views.job('web').condition).toBe('well');
  });

  test.each([
    [undefined, { 199: 0, 200: 1, 399: 1, 400: 0 }],
    [[418, '201-204'], { 200: 0, 204: 1, 302: 0, 418: 1 }],
  ])('passes by the statuses %j', async (statuses, readyByStatus) => {
    const world = await World.start();
    await world.submit({ ports: PORTS, readiness: { http: { port: 'http', statuses } } });
    await world.run(5000);
    for (const [status, ready] of Object.entries(readyByStatus)) {
      await setCheck(world, 'pass', Number(status));
      expect([status, serving(world).length]).toEqual([status, ready]);
    }
  });

  test('is needed as well as the health check, and neither stands in for the other', async () => {
    const world = await deployed({ ...CHECKED, healthCheck: { command: 'true', maxFailures: 'never' } });
    const { taskId } = first(world);
    world.mesos.faults.setHealth({ taskId, healthy: false });
    await world.run(500);
    expect([first(world).readiness, serving(world)]).toEqual(['passing', []]);
    await setCheck(world, 'fail');
    world.mesos.faults.setHealth({ taskId, healthy: true });
    await world.run(500);
    expect([first(world).health, serving(world)]).toEqual(['healthy', []]);
  });

  test('of a sidecar keeps the whole pod out of the endpoints', async () => {
    const sidecar = {
      name: 'proxy',
      resources: { cpus: 0.1 },
      command: 'sleep 1000000',
      readiness: { command: 'true' },
    };
    const world = await deployed({ ...CHECKED, sidecars: [sidecar] });
    world.mesos.faults.setCheck({ taskId: `${first(world).taskId}.1`, result: 'fail' });
    await world.run(500);
    await world.crashAndRestart();
    await world.run(10_000);
    expect(serving(world)).toEqual([]);
    expect(world.whyText('web')).toMatch(/last got exit code 1.*proxy/);
  });

  test('restarts minReady at a failure, but not at another passing status', async () => {
    const world = await deployed(CHECKED);
    const { since } = first(world);
    await setCheck(world, 'pass', 204);
    expect(first(world).since).toBe(since);
    await setCheck(world, 'fail');
    await setCheck(world, 'pass');
    expect(Date.parse(first(world).since)).toBeGreaterThan(world.time.nowMs - 1000);
  });

  test('outlasts a failover of the scheduler or the master, and reconciliation writes nothing', async () => {
    const world = await deployed({ ...CHECKED, instances: 2 });
    await setCheck(world, 'fail');
    const [before, tasks] = [serving(world), stored(world)];
    expect(before).toHaveLength(1);
    world.watch = () => world.leader?.engine.views && expect(serving(world)).toEqual(before);
    await world.crashAndRestart();
    await world.run(20_000);
    world.mesos.failOver(1000);
    await world.run(60_000);
    expect(stored(world)).toEqual(tasks);
  });

  test('is caught up with if it changed while no scheduler led', async () => {
    const world = await deployed(CHECKED);
    world.leader!.clock.die();
    await setCheck(world, 'fail');
    world.startScheduler();
    await world.untilSubscribed();
    await world.run(15_000);
    expect(serving(world)).toEqual([]);
  });
});

describe.each([
  ['Docker', DOCKER],
  ['a custom executor', { ...CHECKED, executor: {} }],
])('with %s', (_, fields) => {
  test('Mesos gets no check, and the leader probes the named host port until the first pass', async () => {
    const world = await World.start();
    world.readiness.answer = () => ({ statusCode: 503 });
    await world.submit(fields);
    await world.until(() => world.readiness.probes.length === 3);
    const { taskId, hostname, ports, since } = first(world);
    expect(world.mesos.infoOf(taskId)!.check).toBeFalsy();
    expect(world.readiness.probes[0]).toMatchObject({ hostname, port: ports[1], path: '/ready', timeoutMs: 5000 });
    const secondsIn = world.readiness.probes.map(({ atMs }) => Math.round((atMs - Date.parse(since)) / 1000));
    expect(secondsIn).toEqual([1, 6, 11]);
    expect(serving(world)).toEqual([]);
    expect(world.whyText('web')).toContain(`The scheduler's probe of ${taskId} on ${hostname} last got status 503.`);

    world.readiness.answer = () => undefined;
    await world.run(1000);
    expect(serving(world)).toEqual([taskId]);
    await world.crashAndRestart();
    expect(serving(world)).toEqual([taskId]);
    await world.run(60_000);
    expect([serving(world), world.readiness.probes.length]).toEqual([[taskId], 3]);
  });
});

describe("the leader's probes", () => {
  async function silent(fields: object = {}) {
    const world = await World.start({ agents: [{ resources: 'cpus:64;mem:65536;ports:[31000-32999]' }] });
    world.readiness.answer = ({ taskId }) => (taskId.startsWith('web-') ? 'silence' : undefined);
    await world.submit({ ...DOCKER, resources: { cpus: 0.01, mem: 32 }, ...fields });
    await world.run(8000);
    return world;
  }

  test('are 256 at a time, and the jobs take turns', async () => {
    const world = await silent({ instances: 600 });
    await world.submit({ ...DOCKER, name: 'api' });
    await world.until(() => world.views.job('api').counts.ready === 1, 8000);
    await world.run(10_000);
    expect(world.readiness.mostAtOnce).toBe(256);
    expect(new Set(world.readiness.probes.map(({ taskId }) => taskId)).size).toBe(601);
  });

  test('time out, and a new leader takes them up', async () => {
    const world = await silent();
    expect(first(world)).toMatchObject({ readiness: 'failing', readinessFault: 'no answer' });
    world.readiness.answer = () => undefined;
    await world.crashAndRestart();
    await world.run(500);
    expect(serving(world)).toHaveLength(1);
  });

  test('rest while the task is out of reach, and end with it', async () => {
    const world = await silent({ replaceUnreachableAfter: 'never' });
    const probesIn = async (forMs: number) => {
      const before = world.readiness.probes.length;
      await world.run(forMs);
      return world.readiness.probes.length - before;
    };
    world.mesos.partition('host-0');
    expect(await probesIn(60_000)).toBe(0);
    world.mesos.heal('host-0');
    expect(await probesIn(30_000)).toBeGreaterThan(1);
    await world.change((commands) => commands.stop('web', OPERATOR));
    expect(await probesIn(60_000)).toBe(0);
  });
});

describe('an update', () => {
  const NEXT = { ...DOCKER, env: { RELEASE: '2' }, update: { minReady: '10s', deadline: '2m' } };

  test('stops the old task only minReady after the new one has passed', async () => {
    const world = await deployed(DOCKER);
    world.readiness.answer = () => ({ connected: false });
    await world.submit(NEXT);
    await world.run(60_000);
    expect(serving(world)).toEqual([first(world).taskId]);
    world.readiness.answer = () => undefined;
    await world.until(() => serving(world).length === 2);
    await world.run(9000);
    expect(first(world).stopCause).toBeUndefined();
    await world.run(2000);
    expect(first(world).stopCause).toBe('replaced');
  });

  test('whose tasks never get ready is rolled back at its deadline, and the old task serves throughout', async () => {
    const world = await deployed(DOCKER);
    world.readiness.answer = () => ({ statusCode: 500 });
    await world.submit(NEXT);
    world.watch = () => expect(serving(world)).toEqual([first(world).taskId]);
    await world.run(180_000);
    expect(world.views.job('web')).toMatchObject({ status: 'running', rollout: { kind: 'rollback', state: 'done' } });
  });
});
