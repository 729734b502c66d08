import { describe, expect, test } from 'vitest';
import { World } from '../world/world.js';

const SMALL = Array.from({ length: 3 }, () => ({ resources: 'cpus:2;mem:4096' }));
const BATCH = { name: 'report', kind: 'batch', instances: 12, retries: 3, command: 'sleep 5' };

const restingHosts = (world: World) =>
  world.views.agents({ limit: 100 }).items.flatMap(({ hostname, mode }) => (mode === 'resting' ? hostname : []));

async function finish(world: World, name = 'report', withinMs = 120_000) {
  await world.until(() => world.views.job(name).finishedAt !== undefined, withinMs);
  return world.views.job(name).counts;
}

describe('a batch job succeeds', () => {
  test.each([
    ['when it packs', 3, {}, 'launch-failed'],
    ['when it spreads', 3, { placement: 'spread' }, 'launch-failed'],
    ['when the sound agents are full', SMALL, {}, 'launch-failed'],
    ['when they are full for long', SMALL, { command: 'sleep 400' }, 'launch-failed'],
    ['with a single retry', SMALL, { retries: 1 }, 'launch-failed'],
    ['when its tasks start there, and then fail', SMALL, { command: 'sleep 60' }, 'failed'],
  ] as const)('beside a broken agent %s', async (_when, agents, fields, outcome) => {
    const world = await World.start({ agents });
    world.mesos.behaviourOn.set('host-0', { outcome, durationMs: 0 });
    await world.submit({ ...BATCH, ...fields });
    expect(await finish(world, 'report', 3_000_000)).toMatchObject({ succeeded: 12, failed: 0 });
  });

  test('on the one sound agent of three', async () => {
    const world = await World.start({ agents: SMALL });
    for (const agent of ['host-0', 'host-1']) world.mesos.faults.breakAgent({ agent });
    await world.submit(BATCH);
    expect(await finish(world)).toMatchObject({ succeeded: 12, failed: 0 });
  });
});

describe("a service's next task", () => {
  test.each(['pack', 'spread'])('goes to another agent than the one where it failed, with %s', async (placement) => {
    const world = await World.start();
    await world.deploy({ instances: 3, placement });
    const { hostname } = world.crashTaskOf('web');
    await world.until(() => world.launched.length === 4, 2000);
    expect(world.hostsOf('web').at(-1)).not.toBe(hostname);
    expect(world.whyText('web')).toContain(`New tasks avoid ${hostname}`);
  });

  test('does so under a new leader too', async () => {
    const world = await World.start();
    await world.deploy({ backoff: { initial: '10s' } });
    const { hostname } = world.crashTaskOf('web');
    await world.run(1000);
    await world.crashAndRestart();
    await world.until(() => world.launched.length === 2);
    expect(world.hostsOf('web').at(-1)).not.toBe(hostname);
  });

  test.each([
    ['there is no other', 1],
    ['the others are full', 3],
  ])('returns to the same agent without delay if %s', async (_when, agents) => {
    const world = await World.start({ agents });
    await world.deploy({ instances: 8 * agents });
    world.crashTaskOf('web');
    await world.until(() => world.launched.length === 8 * agents + 1, 1300);
  });
});

describe('an update', () => {
  const untilOver = (world: World) => world.until(() => world.views.job('web').rollout?.state === 'done');

  test.each([
    ['one task at a time', {}, {}],
    ['many at a time', { placement: 'pack' }, { maxSurge: 3 }],
    ['that allows no failure', {}, { maxFailures: 1 }],
  ])('is not failed by a broken agent: %s', async (_how, fields, update) => {
    const world = await World.start({ agents: 2 });
    await world.deploy({ instances: 4, ...fields, update });
    world.mesos.addAgent({ resources: 'placement' in fields ? 'cpus:3.5;mem:4096' : 'cpus:16;mem:4096' });
    world.mesos.faults.breakAgent({ agent: 'host-2' });
    await world.submit({ instances: 4, ...fields, update, env: { RELEASE: '2' } });
    await untilOver(world);
    expect(world.hostsOf('web')).toContain('host-2');
    expect(world.views.job('web')).toMatchObject({ version: 2, counts: { ready: 4 } });
  });

  test.each([
    ['cannot-start', 1],
    ['cannot-start', 3],
    ['exit 1', 3],
  ])('to "%s" is still rolled back, on %i agents', async (command, agents) => {
    const world = await World.start({ agents });
    await world.deploy({ instances: 2 });
    await world.submit({ instances: 2, command });
    await world.until(() => world.views.job('web').rollout?.kind === 'rollback', 30_000);
  });
});

describe('an agent that fails the launches of several jobs', () => {
  async function startResting() {
    const world = await World.start();
    world.mesos.faults.breakAgent({ agent: 'host-0' });
    for (const name of ['a', 'b']) await world.deploy({ name, instances: 3 });
    return world;
  }

  test('rests, and `agents`, `why` and the status show it', async () => {
    const world = await startResting();
    expect(world.agentOn('host-0')).toMatchObject({
      mode: 'resting',
      rest: { jobs: ['a', 'b'], lastFailure: { message: expect.stringContaining('the agent is broken') } },
    });
    expect(world.views.overview().restingAgents).toBe(1);
    expect(world.warnings).toEqual(['agent-resting']);
    await world.submit({ constraints: [['hostname', 'IS', 'host-0']] });
    await world.run(5000);
    expect(world.hostsOf('web')).toEqual([]);
    expect(world.whyText('web')).toMatch(/host-0 rests for another \d+ s, since it failed to launch tasks of a and b/);
  });

  test('rests twice as long each time, and is used again once it is mended', async () => {
    const world = await startResting();
    const lengths: number[] = [];
    for (let round = 0; round < 3; round++) {
      lengths.push(Math.round((Date.parse(world.agentOn('host-0').rest!.until) - world.time.nowMs) / 30_000));
      await world.until(() => restingHosts(world).length === 0, 200_000);
      if (round === 2) world.mesos.faults.mendAgent({ agent: 'host-0' });
      await world.deploy({ name: `round-${round}`, instances: 3 });
    }
    expect(lengths).toEqual([1, 2, 4]);
    expect(world.agentOn('host-0')).toMatchObject({ mode: 'up', tasks: 1 });
  });

  test('ends its rest when it is undrained', async () => {
    const world = await startResting();
    expect(restingHosts(world)).toEqual(['host-0']);
    await world.change((commands) => commands.setHostModes(['host-0'], 'up'));
    await world.run(100);
    expect(restingHosts(world)).toEqual([]);
  });

  test('does not swallow a stream of jobs that have one try each', async () => {
    const world = await World.start();
    world.mesos.faults.breakAgent({ agent: 'host-0' });
    for (let job = 0; job < 20; job++) {
      await world.submit({ name: `once-${job}`, kind: 'batch', command: 'true' });
      await world.run(1000);
    }
    expect(world.views.jobs({ limit: 20 }).items.filter(({ status }) => status === 'failed')).toHaveLength(4);
  });
});

describe('jobs that are broken themselves', () => {
  test.each([1, 3])('put no agent to rest, with %i instances each', async (instances) => {
    const world = await World.start({ settings: { protectAfterFailures: 0 } });
    for (const name of ['a', 'b', 'c', 'd', 'e']) await world.submit({ name, instances, command: 'cannot-start' });
    await world.deploy({ instances: 3 });
    await world.run(60_000);
    expect(world.warnings).toEqual([]);
  });

  test.each([
    ['cannot-start', 1],
    ['cannot-start', 3],
    ['exit 1', 3],
  ])('such as "%s" on %i agents use up their retries, and fail', async (command, agents) => {
    const world = await World.start({ agents });
    await world.submit({ ...BATCH, command });
    expect(await finish(world, 'report', 15_000)).toMatchObject({ failed: 12 });
    expect(world.launched).toHaveLength(48);
  });
});
