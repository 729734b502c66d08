import { describe, expect, test } from 'vitest';
import { taskView } from '@paceline/planner';
import { KEYRINGS, setSecret } from '../secret-rules.js';
import { OPERATOR, World } from '../world/world.js';

const sidecar = (name: string, fields = {}) => ({
  name,
  resources: { cpus: 0.5, mem: 32 },
  command: 'sleep 1000000',
  ...fields,
});
const POD = { sidecars: [sidecar('proxy'), sidecar('shipper')] };
const BATCH = { ...POD, kind: 'batch' };
const AGENT = { resources: 'cpus:8;mem:4096;disk:1000;ports:[31000-31049]' };

const start = (agents = [AGENT]) => World.start({ agents });
const web = (world: World) => world.views.job('web');
const stored = (world: World) => [...world.store.database.tasks.values()];
const mainId = (world: World) => world.mesos.runningTasks()[0]!.taskId;
const killed = (world: World) => [...new Set(world.sent('KILL').flatMap(({ taskIds }) => taskIds))];

async function running(fields: object) {
  const world = await start();
  await world.submit(fields);
  await world.until(() => web(world).counts.running === 1);
  return { world, id: mainId(world) };
}

describe('launching a pod', () => {
  test('sends one group for each instance, whose members are one stored task', async () => {
    const world = await start();
    await world.deploy({ ...POD, instances: 2 });
    const groups = world.sent('ACCEPT').flatMap(({ operations }) => operations.map((one) => one.launch_group!));
    expect(groups.map(({ task_group }) => task_group.tasks!.map(({ task_id }) => task_id.value))).toEqual(
      stored(world).map((task) => ['', '.1', '.2'].map((suffix) => taskView(task).taskId + suffix)),
    );
    expect(taskView(stored(world)[0]!).sidecars).toMatchObject([
      { name: 'proxy', state: 'running' },
      { name: 'shipper', state: 'running' },
    ]);
  });

  test('counts the sidecars and the executor in fit, usage and limits', async () => {
    const world = await start();
    await world.submit({ ...POD, instances: 4 });
    await world.run(5000);
    expect(web(world).counts).toMatchObject({ running: 3, pending: 1 });
    expect(world.views.overview().used.cpus).toBeCloseTo(6.3);
    await world.change((commands) => commands.delete('web', OPERATOR));
    await world.change((commands) => commands.setPools([{ name: 'ml', limit: { cpus: 2 } }]));
    await world.submit({ ...POD, name: 'capped', pool: 'ml' });
    await world.run(10_000);
    expect(world.mesos.runningTasks()).toEqual([]);
  });

  test("publishes a sidecar's ports with those of the main task", async () => {
    const world = await start();
    await world.deploy({
      ports: [{ name: 'http' }],
      sidecars: [sidecar('proxy', { ports: [{ name: 'tls', servicePort: 443 }] })],
    });
    const [{ ports, endpoints }] = world.views.endpoints();
    expect(ports).toMatchObject([{ name: 'http' }, { name: 'tls', servicePort: 443 }]);
    expect(Object.values(endpoints[0]!.ports)).toEqual(world.launched[0]!.ports);
  });

  test("tells a gang's sidecars of their peers", async () => {
    const proxy = sidecar('proxy', { ports: [{ name: 'tls' }], launchEnv: { PEERS: 'peers:tls' } });
    const world = await start();
    await world.deploy({ gang: true, instances: 2, ports: [{ name: 'http' }], sidecars: [proxy] });
    const { variables } =
      world.sent('ACCEPT')[0]!.operations[0]!.launch_group!.task_group.tasks![1]!.command!.environment!;
    expect(variables!.find(({ name }) => name === 'PEERS')?.value).toBe(
      world.launched.map(({ ports }) => `host-0:${ports[1]}`).join(','),
    );
  });

  test("needs its sidecars' secrets, and gives each only to the member that names it", async () => {
    const world = await World.start({ agents: [AGENT], settings: { keyring: KEYRINGS[0] } });
    const fields = { sidecars: [sidecar('proxy', { secrets: [{ name: 'token', env: 'TOKEN' }] })] };
    await expect(world.submit(fields)).rejects.toMatchObject({ code: 'unknown-secret' });
    await world.change((commands) => setSecret(commands, 'token', 'hush'));
    await world.deploy(fields);
    const { tasks } = world.sent('ACCEPT')[0]!.operations[0]!.launch_group!.task_group;
    const secretsOf = ({ command }) =>
      command.environment.variables.flatMap(({ secret }) => (secret ? Buffer.from(secret.value.data).toString() : []));
    expect(tasks!.map(secretsOf)).toEqual([[], ['hush']]);
  });

  test('preempts for the room of all its members', async () => {
    const world = await World.start({ agents: [AGENT], settings: { preemption: 'priority', preemptAfterMs: 0 } });
    await world.submit({ name: 'filler', kind: 'batch', retries: 1, instances: 8 });
    await world.run(3000);
    await world.deploy({ ...POD, priority: 1 });
    expect(killed(world)).toHaveLength(3);
  });
});

describe('the end of a pod', () => {
  test.each([false, true])(
    'kills the sidecars of a finished task, which has succeeded (crash: %s)',
    async (crashes) => {
      const { world, id } = await running({ ...BATCH, command: 'sleep 5' });
      if (crashes) {
        world.network.fateOf = ({ type }) => (type === 'KILL' ? 'dropped' : 'delivered');
        await world.until(() => killed(world).length === 2);
        expect(web(world).status).not.toBe('succeeded');
        expect(world.whyText('web')).toContain('1 task waits for the sidecar proxy to end.');
        world.leader!.clock.die();
        world.network.fateOf = () => 'delivered';
        world.startScheduler();
        await world.untilSubscribed();
      }
      await world.until(() => web(world).status === 'succeeded');
      expect(killed(world)).toEqual([`${id}.1`, `${id}.2`]);
      expect(world.mesos.runningSidecars()).toEqual([]);
      expect(web(world).lastFailure).toBeUndefined();
    },
  );

  test('keeps a success whose sidecars still run when the job is changed', async () => {
    const { world } = await running({ ...BATCH, command: 'sleep 5' });
    world.network.fateOf = ({ type }) => (type === 'KILL' ? 'dropped' : 'delivered');
    await world.until(() => killed(world).length === 2);
    await world.submit({ ...BATCH, command: 'sleep 6', instances: 2 }, { rerun: 'unfinished' });
    world.network.fateOf = () => 'delivered';
    await world.until(() => web(world).status === 'succeeded');
    expect(stored(world).map(({ instance }) => instance)).toEqual([0, 1]);
  });

  test('keeps a success whose sidecars go out of reach, and kills them when they return', async () => {
    const { world } = await running({ ...BATCH, command: 'sleep 5' });
    world.network.fateOf = ({ type }) => (type === 'KILL' ? 'dropped' : 'delivered');
    await world.until(() => killed(world).length === 2);
    world.mesos.partition('host-0');
    await world.until(() => web(world).status === 'succeeded');
    world.network.fateOf = () => 'delivered';
    world.mesos.heal('host-0');
    await world.until(() => world.mesos.runningSidecars().length === 0);
  });

  test.each(['', '.1', '.2'])('charges a failed sidecar once and names it, when "%s" reports last', async (late) => {
    const { world, id } = await running({ ...BATCH, retries: 1 });
    world.mesos.faults.delayUpdates({ taskId: id + late, delayMs: 2000 });
    world.mesos.faults.endTask({ taskId: `${id}.2`, exitCode: 3 });
    await world.until(() => stored(world).length === 2 && web(world).counts.running === 1);
    expect(web(world).lastFailure).toMatchObject({
      taskId: id,
      message: expect.stringMatching(/sidecar shipper failed: .*3/),
    });
    expect(web(world).restarts).toBe(1);
    expect(stored(world)[0]!.status).toMatchObject({ state: 'failed', reached: 'running' });
  });

  test('names the sidecar that failed its health check', async () => {
    const check = (command: string) => ({ healthCheck: { command, delay: '1s', interval: '1s', gracePeriod: '0s' } });
    const { world, id } = await running({
      sidecars: [sidecar('proxy', check('true')), sidecar('shipper', check('true'))],
    });
    await world.until(() => web(world).counts.ready === 1);
    world.mesos.faults.setHealth({ taskId: `${id}.2`, healthy: false });
    await world.until(() => web(world).lastFailure !== undefined);
    expect(web(world).lastFailure?.message).toBe('Its sidecar shipper failed its health check');
  });

  test('stops a pod by its main task, and counts it as stopped once all have ended', async () => {
    const { world, id } = await running(POD);
    world.mesos.faults.delayUpdates({ taskId: `${id}.1`, delayMs: 1000 });
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.until(() => stored(world)[0]!.status.members![0]!.mesosState === 'TASK_KILLED');
    expect(web(world).status).toBe('stopping');
    await world.until(() => web(world).status === 'stopped');
    expect(killed(world)).toEqual([id]);
    expect(web(world).lastFailure).toBeUndefined();
  });
});

describe('a running pod', () => {
  test('is ready only while all its live members are', async () => {
    const proxy = sidecar('proxy', { readiness: { command: 'true', delay: '5s' } });
    const setup = sidecar('setup', { command: 'true', healthCheck: { command: 'false', delay: '1m' } });
    const { world, id } = await running({ sidecars: [proxy, setup] });
    expect(web(world).counts.ready).toBe(0);
    expect(world.whyText('web')).toContain('the sidecar proxy to pass its readiness check');
    await world.until(() => web(world).counts.ready === 1);
    world.mesos.faults.setCheck({ taskId: `${id}.1`, result: 'fail' });
    await world.until(() => web(world).counts.ready === 0);
    expect(world.views.endpoints()[0]!.endpoints).toEqual([]);
    expect(killed(world)).toEqual([]);
  });

  test('outlasts a failover and a partition, with no member taken for a stray', async () => {
    const { world, id } = await running({ ...POD, replaceUnreachableAfter: 'never' });
    await world.crashAndRestart();
    world.mesos.failOver(1000);
    await world.run(30_000);
    world.mesos.partition('host-0');
    await world.until(() => web(world).counts.unreachable === 1);
    world.mesos.heal('host-0');
    await world.run(30_000);
    expect(world.mesos.runningSidecars()).toEqual([`${id}.1`, `${id}.2`]);
    expect(web(world).counts.ready).toBe(1);
    expect(killed(world)).toEqual([]);
  });

  test('is adopted whole by a restored store, with the ports of its sidecars', async () => {
    const fields = { ports: [{ name: 'http' }], sidecars: [sidecar('proxy', { ports: [{ name: 'tls' }] })] };
    const world = await start();
    await world.deploy(fields);
    const backup = world.store.database.copy();
    await world.change((commands) => commands.restart('web', OPERATOR));
    await world.run(30_000);
    const [id, { endpoints }] = [mainId(world), world.views.endpoints()[0]!];
    world.leader!.clock.die();
    backup.scheduler = { ...backup.scheduler!, restore: 'held' };
    world.store.database = backup;
    world.startScheduler();
    await world.run(60_000);
    await world.change((commands) => commands.confirmRecovery());
    await world.run(60_000);
    expect(world.mesos.runningSidecars()).toEqual([`${id}.1`]);
    expect(world.views.endpoints()[0]!.endpoints).toEqual([{ ...endpoints[0], version: 0 }]);
  });

  test('returns to its persistent volume after a sidecar has failed', async () => {
    const world = await World.start({ agents: [AGENT, AGENT], settings: { roles: ['prod'] } });
    const persistentVolumes = [{ name: 'data', path: 'data', size: 100 }];
    await world.deploy({ ...POD, role: 'prod', persistentVolumes, sharedDirs: ['data'] });
    const id = mainId(world);
    world.mesos.faults.endTask({ taskId: `${id}.1` });
    await world.until(() => stored(world).length === 2 && web(world).counts.ready === 1);
    expect(world.mesos.volumes()).toMatchObject([{ liveTaskIds: [mainId(world)] }]);
    const cpus = world.mesos.reservations().filter(({ name }) => name === 'cpus');
    expect(cpus.reduce((sum, { amount }) => sum + amount, 0)).toBeCloseTo(2.1);
  });

  test('is replaced when one of its sidecars changes', async () => {
    const { world, id } = await running(POD);
    await world.deploy({ sidecars: [sidecar('proxy', { env: { A: 'b' } })] });
    await world.run(5000);
    expect(mainId(world)).not.toBe(id);
    expect(world.mesos.runningSidecars()).toEqual([`${mainId(world)}.1`]);
  });
});
