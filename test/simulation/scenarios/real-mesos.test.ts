// Faults that real Mesos showed, or that its source does.
import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const HOUR_MS = 3_600_000;
const why = (world: World) => world.views.why('web').reasons.join(' ');
const agentOn = (world: World, hostname: string) =>
  world.views.agents({ limit: 100 }).items.findLast((agent) => agent.hostname === hostname)!;
const storedTasks = (world: World) => [...world.store.database.tasks.values()];
const checkedAfter = (delay: string) => ({
  ports: [{ name: 'http' }],
  healthCheck: { tcp: { port: 'http' }, delay, interval: '1s' },
});

describe('a maintenance window', () => {
  async function scheduled() {
    const world = await World.start({ agents: 2, master: { offerTimeoutMs: 5000 } });
    await world.deploy(checkedAfter('12s'));
    const { hostname } = world.mesos.runningTasks()[0]!;
    world.mesos.scheduleMaintenance([hostname], world.time.nowMs + HOUR_MS, HOUR_MS);
    return { world, hostname };
  }

  test('drains with one replacement, though its inverse offer keeps being rescinded', async () => {
    const { world, hostname } = await scheduled();
    await world.run(7000);
    world.mesos.scheduleMaintenance([hostname], world.time.nowMs + HOUR_MS, HOUR_MS);
    await world.run(60_000);
    expect(world.launched).toHaveLength(2);
    expect(agentOn(world, hostname)).toMatchObject({ mode: 'maintenance', tasks: 0 });
    expect(world.sent('ACCEPT_INVERSE_OFFERS')).toHaveLength(1);
  });

  test.each([
    ['cancelled', () => []],
    ['put off', (hostname: string) => [hostname]],
  ])('that is %s after the host was emptied frees the host', async (_what, hostsOf) => {
    const { world, hostname } = await scheduled();
    await world.run(40_000);
    world.mesos.scheduleMaintenance(hostsOf(hostname), world.time.nowMs + 100 * HOUR_MS, HOUR_MS);
    await world.run(6000);
    expect(agentOn(world, hostname).mode).toBe('up');
  });

  test('drains even if the master hides its schedule', async () => {
    const { world, hostname } = await scheduled();
    world.isOperatorApiRefused = true;
    await world.run(60_000);
    expect(world.launched).toHaveLength(2);
    expect(agentOn(world, hostname).tasks).toBe(0);
  });
});

describe('a task that its agent drops', () => {
  test('is a failure, with back-off and the message', async () => {
    const world = await World.start();
    await world.submit({ user: 'no-such-user' });
    await world.run(12_000);
    expect(world.launched.length).toBeLessThanOrEqual(4);
    expect(why(world)).toMatch(/backing off.*No such user/);
  });

  test('fails a batch instance, and rolls an update back', async () => {
    const world = await World.start();
    await world.deploy({});
    await world.submit({ user: 'no-such-user' });
    await world.submit({ name: 'once', kind: 'batch', user: 'no-such-user' });
    await world.run(30_000);
    expect(world.views.job('once').status).toBe('failed');
    expect(world.views.job('web').rollout).toMatchObject({ kind: 'rollback', state: 'done' });
  });
});

test('a time limit kills in the usual way, across a restart, and Mesos gets a later one as a backstop', async () => {
  const world = await World.start();
  await world.submit({ kind: 'batch', timeLimit: '1m', killGracePeriod: '20s', ...checkedAfter('20s') });
  const startedAtMs = world.time.nowMs;
  await world.run(40_000);
  await world.crashAndRestart();
  await world.until(() => world.views.job('web').status === 'failed');
  expect(Math.round((world.sent('KILL')[0]!.atMs - startedAtMs) / 1000)).toBe(60);
  expect(Number(world.launched[0]!.info.max_completion_time!.nanoseconds)).toBe(90e9);
  expect(world.views.job('web').lastFailure!.message).toBe('It ran past its time limit');
});

describe('an agent that is gone for good', () => {
  test.each([
    ['marked gone', false, 'markGone'],
    ['marked gone while unreachable', true, 'markGone'],
    ['replaced', false, 'reinstall'],
    ['replaced while unreachable', true, 'reinstall'],
  ] as const)('takes its tasks with it: %s', async (_how, isCutOff, remove) => {
    const world = await World.start({ agents: 2 });
    await world.deploy({ replaceUnreachableAfter: 'never' });
    const { hostname, run } = world.mesos.runningTasks()[0]!;
    if (isCutOff) world.mesos.partition(hostname);
    await world.run(1000);
    await world.crashAndRestart();
    world.mesos[remove](hostname);
    await world.run(90_000);
    expect(world.store.database.tasks.get(run)!.status).toMatchObject({ state: 'lost', ended: true });
    expect(world.views.job('web').counts.ready).toBe(1);
  });

  test('is not one that merely shares its hostname with another', async () => {
    const world = await World.start({ agents: 1 });
    await world.deploy({ replaceUnreachableAfter: 'never' });
    world.mesos.partition('host-0');
    world.mesos.addAgent({}, 'host-0');
    await world.crashAndRestart();
    await world.run(90_000);
    expect(world.launched).toHaveLength(1);
  });

  test('or drained by Mesos is inactive at once', async () => {
    const world = await World.start({ agents: 2 });
    await world.deploy({});
    const { hostname } = world.mesos.runningTasks()[0]!;
    const idle = world.mesos.hostnames.find((other) => other !== hostname)!;
    world.mesos.drainAgent(idle);
    await world.await(world.leader!.engine.refreshAgents());
    expect(agentOn(world, idle).mode).toBe('inactive');
    world.mesos.drainAgent(hostname);
    await world.run(500);
    expect(agentOn(world, hostname).mode).toBe('inactive');
  });
});

describe('room', () => {
  const RESERVED = [{ resources: 'cpus:1;mem:1024;cpus(prod):4' }];

  test('that a quota withholds is called that', async () => {
    const world = await World.start({ master: { quotaLimits: { '*': 'cpus:2' } } });
    await world.submit({ instances: 3 });
    await world.run(10_000);
    expect(why(world)).toMatch(/3 free, but withheld by Mesos.*quota/);
  });

  test('that is in use is not', async () => {
    const world = await World.start({ agents: 1 });
    await world.submit({ instances: 9 });
    await world.run(10_000);
    expect(why(world)).toContain('short of free cpus');
  });

  test.each([
    [['*'], {}, 1],
    [['*', 'prod'], { role: '*' }, 5],
  ])('that is reserved for a role other than %j with %j is called that', async (roles, fields, cpus) => {
    const world = await World.start({ agents: RESERVED, settings: { roles } });
    await world.submit({ resources: { cpus: 3, mem: 64 }, ...fields });
    await world.run(10_000);
    expect(why(world)).toContain('reserved for the role prod');
    expect(agentOn(world, 'host-0').capacity.scalars.cpus).toBe(cpus);
  });

  test('that is reserved for us stays capacity though the master hides it', async () => {
    const world = await World.start({
      agents: RESERVED,
      settings: { roles: ['prod'] },
      master: { hiddenRoles: ['prod'] },
    });
    await world.deploy({ resources: { cpus: 3, mem: 64 } });
    await world.run(180_000);
    expect(agentOn(world, 'host-0').capacity.scalars.cpus).toBe(5);
  });

  test.each([
    [[], ['host-0', 'host-1']],
    [[['@region', 'IS', 'far']], ['host-2']],
    [[['@zone', 'GROUP_BY']], ['host-0', 'host-2']],
  ])("outside the master's region is used only when asked for: %j", async (constraints, hosts) => {
    const world = await World.start({
      agents: [{ region: 'near' }, {}, { region: 'far' }],
      master: { masterRegion: 'near' },
    });
    await world.submit({ instances: 17, constraints });
    await world.run(10_000);
    expect([...new Set(world.mesos.runningTasks().map(({ hostname }) => hostname))].sort()).toEqual(hosts);
    if (constraints.length === 0) expect(why(world)).toContain("outside the master's region");
  });
});

test('why names a custom executor that reports no health', async () => {
  const world = await World.start();
  await world.submit({ executor: { type: 'custom' }, ...checkedAfter('1s') });
  await world.run(30_000);
  expect(why(world)).toContain('Mesos runs no health check for a custom executor');
});

describe('a clock that is an hour behind at a restart', () => {
  async function restartBehind(world: World) {
    world.leader!.clock.die();
    world.startScheduler().clock.skewMs = -HOUR_MS;
    await world.untilSubscribed();
  }

  test('lets an update finish, and leaves no stored time in the future', async () => {
    const world = await World.start();
    await world.deploy({ instances: 4 });
    await world.submit({ instances: 4, env: { NEW: '1' }, update: { minReady: '5s', deadline: '1m' } });
    await world.run(8000);
    await restartBehind(world);
    await world.run(120_000);
    const { rollout, createdAt, updatedAt } = world.views.job('web');
    expect(rollout).toMatchObject({ kind: 'update', state: 'done' });
    const timesMs = [createdAt, updatedAt, rollout!.startedAt, world.views.versions('web')[0]!.createdAt].map(
      Date.parse,
    );
    expect(Math.max(...timesMs)).toBeLessThan(world.time.nowMs - HOUR_MS);
  });

  test('delays neither a replacement nor a kill', async () => {
    const world = await World.start();
    await world.deploy({});
    await world.deploy({
      name: 'leaving',
      killDelay: '10s',
      constraints: [['hostname', 'UNLIKE', world.mesos.runningTasks()[0]!.hostname]],
    });
    world.mesos.partition(storedTasks(world)[0]!.hostname);
    await world.change((commands) => commands.stop('leaving', OPERATOR));
    await world.run(1000);
    await restartBehind(world);
    await world.run(40_000);
    expect([world.views.job('web').counts.ready, world.views.job('leaving').status]).toEqual([1, 'stopped']);
  });
});

test('a huge status message is cut, and keeps both ends', async () => {
  const world = await World.start();
  await world.deploy({});
  const { taskId } = world.launched[0]!;
  const message = `first${'x'.repeat(1 << 20)}last`;
  world.referee.noteAgentGone(storedTasks(world)[0]!.hostname);
  world.leader!.link.inject({ type: 'update', update: { taskId, state: 'TASK_FAILED', message } as never });
  await world.run(100);
  expect(storedTasks(world)[0]!.status.message).toMatch(/^firstx{2000,2048}…x{2000,2048}last$/);
});

test('a service that has not changed gives the same endpoints object', async () => {
  const world = await World.start();
  await world.deploy({ name: 'quiet' });
  await world.deploy({});
  const [quiet, web] = world.views.endpoints();
  await world.deploy({ instances: 2 });
  expect(world.views.endpoints()[0]).toBe(quiet);
  expect([web!.endpoints.length, world.views.endpoints()[1]!.endpoints.length]).toEqual([1, 2]);
});

test('a fixed port that Docker maps waits, with the reason, if no agent offers it', async () => {
  const world = await World.start();
  await world.submit({ container: { image: 'nginx', network: 'bridge' }, ports: [{ name: 'http', port: 80 }] });
  await world.run(10_000);
  expect(world.launched).toEqual([]);
  expect(why(world)).toContain('port 80 is not among its port resources');
});
