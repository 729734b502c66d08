import { describe, expect, test } from 'vitest';
import { watchGangs } from '../gang-rules.js';
import { keyringOf, setSecret } from '../secret-rules.js';
import { HANGING } from '../world/mesos.js';
import { jobWith, OPERATOR, World } from '../world/world.js';

const cpus = (count: number) => ({ resources: { cpus: count, mem: 64 } });
const SERVICE = { name: 'ring', gang: true, instances: 3, ...cpus(6), launchEnv: { ATTEMPT: 'gangAttempt' } };
const BATCH = { ...SERVICE, kind: 'batch' };
const ring = (world: World) => world.views.job('ring');
const members = (world: World, name = 'ring') => world.mesos.runningTasks().filter(({ job }) => job === name);
const stored = (world: World) => [...world.store.database.tasks.values()].filter(({ job }) => job === 'ring');
const untilAttempt = (world: World, attempt: number, size = 3) =>
  world.until(() => ring(world).gang?.attempt === attempt && ring(world).counts.running === size, 600_000);

async function running(fields: object, options = {}) {
  const world = await World.start(options);
  await world.submit(fields);
  await untilAttempt(world, 1);
  return world;
}

describe('placing a gang', () => {
  test('launches nobody until all fit, and stores them in one commit', async () => {
    const world = await World.start();
    await world.deploy({ ...cpus(4) });
    await world.submit(BATCH);
    await world.run(20_000);
    expect(stored(world)).toEqual([]);
    expect(world.whyText('ring')).toContain('room for all its members');
    await world.change((commands) => commands.delete('web', OPERATOR));
    await untilAttempt(world, 1);
    const launches = world.store.writes.filter((write) => write.type === 'launches' && write.tasks[0].job === 'ring');
    expect(launches.map(({ tasks }) => tasks.length)).toEqual([3]);
  });

  test('keeps to constraints and to the limit of its pool', async () => {
    const world = await World.start();
    await world.change((commands) => commands.setPools([{ name: 'ml', limit: { cpus: 2 } }]));
    await world.submit({ ...BATCH, ...cpus(1), pool: 'ml', constraints: [['hostname', 'UNIQUE']] });
    await world.run(10_000);
    expect(world.whyText('ring')).toContain('needs 3 cpus at once');
    expect(stored(world)).toEqual([]);
    await world.change((commands) => commands.setPools([{ name: 'ml', limit: { cpus: 3 } }]));
    await untilAttempt(world, 1);
    expect(new Set(world.hostsOf('ring')).size).toBe(3);
  });

  test('gathers room for one gang at a time, and parks one that is too large', async () => {
    const world = await World.start();
    await world.submit({ name: 'small', kind: 'batch', instances: 5000, command: 'sleep 7' });
    await world.run(3000);
    for (const [name, instances] of Object.entries({ huge: 4, one: 3, two: 3 }))
      await world.submit({ ...BATCH, name, instances, command: 'sleep 5' });
    world.watch = () => {
      const earmarks = world.views.agents({ limit: 9 }).items.flatMap((agent) => agent.earmarks);
      const holders = new Set(earmarks.filter(({ cause }) => cause === 'gang').map(({ job }) => job));
      world.referee.require(holders.size <= 1 && !holders.has('huge'), `${[...holders]} have earmarks`);
    };
    await world.until(() => world.views.job('two').status === 'succeeded');
    expect(world.views.job('one').status).toBe('succeeded');
    expect(world.views.job('huge').gang).toEqual({ attempt: 0, state: 'parked' });
  });

  test('keeps room that comes free where it had no earmark', async () => {
    const world = await World.start({ agents: 6 });
    const whole = { kind: 'batch', ...cpus(8) };
    for (const name of 'abcdef') await world.submit({ ...whole, name });
    await world.run(3000);
    await world.submit({ ...BATCH, priority: 1 });
    await world.submit({ ...whole, name: 'backlog', instances: 9 });
    await world.run(3000);
    const elsewhere = world.mesos
      .runningTasks()
      .filter(({ hostname }) => world.agentOn(hostname).earmarks.length === 0);
    for (const { taskId } of elsewhere) {
      world.mesos.faults.endTask({ taskId, exitCode: 0 });
      await world.run(3000);
    }
    expect(members(world)).toHaveLength(3);
  });

  test('leaves its earmarks where they are when another seating is as good', async () => {
    const world = await World.start({ agents: [2, 2, 0, 1].map((rack) => ({ attributes: `rack:r${rack}` })) });
    world.mesos.faults.startRival({ takes: 'freed', holdMs: 60_000 });
    const constraints = [['hostname', 'IS', 'host-3']];
    await world.submit({ name: 'brief', kind: 'batch', ...cpus(8), command: 'sleep 1', constraints });
    await world.run(5000);
    await world.submit({ ...SERVICE, ...cpus(1), instances: 4, constraints: [['rack', 'GROUP_BY']] });
    await world.run(3000);
    const earmarks = () =>
      world.views.agents({ limit: 9 }).items.flatMap((agent) => agent.earmarks.map(({ since }) => since));
    const before = earmarks();
    await world.run(6000);
    expect(before).toHaveLength(4);
    expect(earmarks()).toEqual(before);
  });

  test('tells each member the size, the attempt and the addresses of all', async () => {
    const launchEnv = { SIZE: 'gangSize', TRY: 'gangAttempt', HOSTS: 'peers', PEERS: 'peers:talk' };
    const fields = { ports: [{ name: 'own' }, { name: 'talk', env: 'PORT' }], overrides: { 1: cpus(2) } };
    const agents = [0, 1].map(() => ({ resources: 'cpus:8;mem:4096;ports:[31000-31049]' }));
    const world = await running({ ...SERVICE, ...cpus(3), ...fields, launchEnv }, { agents });
    const all = members(world).sort((a, b) => a.instance - b.instance);
    const HOSTS = all.map(({ hostname }) => hostname).join();
    const PEERS = all.map(({ hostname, env }) => `${hostname}:${env.PORT}`).join();
    for (const { env } of all) expect(env).toMatchObject({ SIZE: '3', TRY: '1', HOSTS, PEERS });
  });

  test('runs as each child of a schedule', async () => {
    const world = await World.start();
    await world.submit({ ...BATCH, command: 'sleep 5', schedule: { every: '1m' } });
    await world.until(() => world.mesos.runningTasks().length === 3, 200_000);
    const [{ job }] = world.mesos.runningTasks();
    await world.until(() => world.views.job(job).status === 'succeeded');
    expect(world.views.job(job).gang).toMatchObject({ attempt: 1 });
    expect(stored(world)).toEqual([]);
  });

  test('refuses a file or a count that a gang cannot have', async () => {
    expect(() => jobWith({ ...SERVICE, update: { maxSurge: 1 } })).toThrow('is not for a gang');
    expect(() => jobWith({ ...BATCH, maxRunning: 2 })).toThrow('all run at once');
    expect(() => jobWith({ launchEnv: { A: 'peers' } })).toThrow('only a gang has');
    expect(() => jobWith({ ...SERVICE, launchEnv: { A: 'peers:talk' } })).toThrow("one of the job's ports");
    expect(() => jobWith({ kind: 'daemon', instances: undefined, gang: true })).toThrow('gang is only for');
    const world = await running(SERVICE);
    await expect(world.change((commands) => commands.scale('ring', 513, OPERATOR))).rejects.toThrow('at most 512');
  });
});

describe('an attempt', () => {
  test.each(['lose', 'rescind'] as const)('starts over at no cost after the fault %s of one ACCEPT', async (manner) => {
    const world = await World.start();
    world.mesos.faults.spoilAccept({ skip: 1, manner });
    await world.submit(BATCH);
    await untilAttempt(world, 2);
    expect(members(world).map(({ env }) => env.ATTEMPT)).toEqual(['2', '2', '2']);
    expect(ring(world).restarts).toBe(0);
  });

  test('starts over at no cost after a crash between its ACCEPTs', async () => {
    const world = await World.start();
    world.mesos.faults.spoilAccept({ skip: 2 });
    await world.submit(BATCH);
    await world.until(() => members(world).length === 2);
    await world.crashAndRestart();
    await untilAttempt(world, 2);
    expect(ring(world).restarts).toBe(0);
  });

  test('is killed when a member does not run in time, and the next avoids that agent', async () => {
    const world = await World.start({ agents: 4 });
    await world.run(1000);
    world.mesos.behaviourOn.set('host-1', HANGING);
    await world.submit({ ...BATCH, gang: { startTimeout: '20s' } });
    await untilAttempt(world, 2);
    expect(
      stored(world)
        .slice(0, 3)
        .map(({ status }) => status.stop?.cause)
        .sort(),
    ).toEqual(['gang', 'gang', 'launch-timeout']);
  });

  /** The master fails over, and meanwhile the host's agent is replaced, so that its old one never returns. */
  function loseAgentUnseen(world: World, hostname: string) {
    world.mesos.failOver(3000, 5000);
    world.referee.noteAgentGone(hostname);
    world.mesos.reinstall(hostname);
  }

  const WATCHED = { ...SERVICE, gang: { startTimeout: '20s' }, launchEnv: { SIZE: 'gangSize' } };

  test('ends once a new master gives up the agent of a member that ran', async () => {
    const world = await running(WATCHED, { agents: 4 });
    watchGangs(world);
    loseAgentUnseen(world, members(world)[0].hostname);
    await world.run(300_000);
    expect(ring(world).gang).toEqual({ attempt: 1, state: 'running' });
    await untilAttempt(world, 2);
  });

  test('keeps its startTimeout though a new master says nothing of the late member', async () => {
    const world = await World.start();
    watchGangs(world);
    world.mesos.behaviourOn.set('host-1', HANGING);
    await world.submit(WATCHED);
    await world.until(() => ring(world).counts.running === 2);
    loseAgentUnseen(world, 'host-1');
    await world.until(() => members(world).length === 0, 90_000);
    expect(stored(world).map(({ status }) => status.stop?.cause)).toContain('launch-timeout');
  });

  test('spends one retry however many members fail, and its successes count for nothing', async () => {
    const world = await running({ ...BATCH, retries: 1 });
    const [first, ...others] = members(world);
    world.mesos.faults.endTask({ taskId: first.taskId, exitCode: 0 });
    await world.until(() => ring(world).counts.succeeded === 1);
    await world.crashAndRestart();
    for (const { taskId } of others) world.mesos.faults.endTask({ taskId });
    await untilAttempt(world, 2);
    world.crashTaskOf('ring');
    await world.until(() => ring(world).status === 'failed' && members(world).length === 0);
    expect(ring(world).counts).toMatchObject({ failed: 3, succeeded: 0 });
    await world.change((commands) => commands.start('ring', { ...OPERATOR, failed: true }));
    await untilAttempt(world, 3);
    for (const { taskId } of members(world)) world.mesos.faults.endTask({ taskId, exitCode: 0 });
    await world.until(() => ring(world).status === 'succeeded');
  });

  test('of a service is replaced whole by an update, a scaling and a drain', async () => {
    const world = await running(SERVICE, { agents: 5 });
    world.watch = () =>
      world.referee.require(new Set(members(world).map(({ env }) => env.ATTEMPT)).size <= 1, 'Two attempts overlap');
    expect(world.plan(jobWith({ ...SERVICE, instances: 4 })).instances).toMatchObject({ start: 1, replace: 3 });
    await world.submit({ ...SERVICE, env: { RELEASE: '2' } });
    await untilAttempt(world, 2);
    await world.until(() => ring(world).rollout?.state === 'done');
    await world.change((commands) => commands.scale('ring', 4, OPERATOR));
    await untilAttempt(world, 3, 4);
    await world.change((commands) => commands.setHostModes([members(world)[0].hostname], 'draining'));
    await untilAttempt(world, 4, 4);
    await world.submit({ ...SERVICE, instances: 4, command: 'exit 1' });
    await world.until(() => ring(world).rollout?.kind === 'rollback' && ring(world).rollout?.state === 'done');
  });
});

describe('an update that cannot go ahead yet', () => {
  const NEXT = { ...SERVICE, env: { RELEASE: '2' }, after: 'migrate' };
  const releases = (world: World) => members(world).map(({ env }) => env.RELEASE);
  const migrate = (world: World) => world.submit({ name: 'migrate', kind: 'batch', command: 'sleep 1' });

  test('leaves the gang at its version, also through a failure, until its parents release it', async () => {
    const world = await running({ ...SERVICE, env: { RELEASE: '1' } });
    await world.submit(NEXT);
    await world.run(20_000);
    expect(ring(world).gang).toEqual({ attempt: 1, state: 'running' });
    world.crashTaskOf('ring');
    await untilAttempt(world, 2);
    expect(releases(world)).toEqual(['1', '1', '1']);
    await migrate(world);
    await untilAttempt(world, 3);
    expect(releases(world)).toEqual(['2', '2', '2']);
  });

  test('leaves a service that is to become a gang running until its parents release it', async () => {
    const world = await World.start();
    await world.deploy({ name: 'ring', instances: 3, ...cpus(6), env: { RELEASE: '1' } });
    await world.submit(NEXT);
    await world.run(20_000);
    expect(stored(world).map(({ status }) => status.stop)).toEqual([undefined, undefined, undefined]);
    await migrate(world);
    await untilAttempt(world, 1);
    expect(releases(world)).toEqual(['2', '2', '2']);
  });

  test('leaves the gang running while its secret cannot be read', async () => {
    const world = await running(SERVICE, { settings: { keyring: keyringOf('k1') } });
    const setWith = (id: string) =>
      world.change((commands) => setSecret(commands, 'db', 'x', 'default', keyringOf(id)));
    await setWith('k2');
    await world.submit({ ...SERVICE, secrets: [{ name: 'db', env: 'DB' }] });
    await world.run(20_000);
    expect(members(world)).toHaveLength(3);
    await setWith('k1');
    await untilAttempt(world, 2);
  });

  test('leaves a service that is to become a gang running while launches are paused', async () => {
    const world = await World.start();
    await world.deploy({ name: 'ring', instances: 3, ...cpus(6) });
    await world.change((commands) => commands.setLaunchesPaused(true));
    await world.submit(SERVICE);
    await world.run(20_000);
    expect(members(world)).toHaveLength(3);
    await world.change((commands) => commands.setLaunchesPaused(false));
    await untilAttempt(world, 1);
  });
});

describe('preemption', () => {
  const settings = { preemption: 'all', preemptAfterMs: 1000 } as const;

  test('takes a gang only whole, and at no cost to it', async () => {
    const world = await running({ ...BATCH, retries: 1 }, { settings });
    await world.deploy({ priority: 5, ...cpus(4) });
    expect(stored(world).map(({ status }) => status.stop?.cause)).toEqual(['preempted', 'preempted', 'preempted']);
    expect(ring(world).restarts).toBe(0);
  });

  test('takes no victim for other work on an agent where that would wait behind a gang', async () => {
    const world = await World.start({
      settings,
      agents: [{ resources: 'cpus:8;mem:4096' }, { resources: 'cpus:2;mem:4096' }],
    });
    const on = (host: string) => ({ constraints: [['hostname', 'IS', host]] });
    await world.deploy({
      name: 'slow',
      ...cpus(2),
      ...on('host-1'),
      preemptible: true,
      priority: -2,
      killDelay: '60s',
    });
    await world.deploy({ name: 'low', ...cpus(6), ...on('host-0'), preemptible: true, priority: -1 });
    await world.submit({ ...BATCH, ...cpus(2), instances: 2, priority: 5 });
    await world.until(() => world.views.preemptionCounts().underWay === 1);
    await world.deploy({ ...cpus(6), ...on('host-0'), priority: 5 });
    await untilAttempt(world, 1, 2);
    expect(world.hostsOf('ring').sort()).toEqual(['host-0', 'host-1']);
    expect(world.views.preemptionCounts().outcomes).toMatchObject({ placed: 2, withdrawn: 0, lost: 0 });
  });

  test('takes no victim in vain on an agent that the gang avoids', async () => {
    const world = await World.start({ settings, agents: 2 });
    const constraints = [['hostname', 'IS', 'host-1']];
    await world.submit({ name: 'long', kind: 'batch', ...cpus(8), constraints });
    await world.until(() => members(world, 'long').length === 1);
    await world.submit({ ...BATCH, ...cpus(2), instances: 2, priority: 5, retries: 1, backoff: { initial: '10s' } });
    await untilAttempt(world, 1, 2);
    world.crashTaskOf('ring');
    await world.deploy({ name: 'low', ...cpus(8), preemptible: true, killDelay: '10s' });
    await untilAttempt(world, 2, 2);
    await world.run(1000);
    expect(world.views.preemptionCounts()).toMatchObject({
      victims: { priority: 1 },
      outcomes: { placed: 1, lost: 0 },
    });
  });

  test('serves a gang only if every member gets room', async () => {
    const world = await World.start({ settings });
    await world.deploy(cpus(8));
    await world.deploy({ name: 'low', instances: 2, ...cpus(5), preemptible: true, disruption: { maxUnavailable: 2 } });
    await world.submit({ ...BATCH, priority: 5 });
    await world.run(40_000);
    expect(members(world, 'low')).toHaveLength(2);
    await world.change((commands) => commands.delete('web', OPERATOR));
    await untilAttempt(world, 1);
    await world.run(1000);
    expect(world.views.preemptionCounts().outcomes).toMatchObject({ placed: 2, lost: 0 });
  });
});
