import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

const ONCE = { ...OPERATOR, idempotencyKey: 'once' };
const launches = (world: World) => world.launched.map(({ taskId }) => Number(taskId.split('-')[1])).sort();
const web = (world: World) => world.views.job('web');
const restart = (world: World, instance: number) =>
  world.change((commands) => commands.restart('web', { ...OPERATOR, instance }));
const kill = (world: World, meant: object) =>
  world.change((commands) => commands.kill('web', { ...OPERATOR, ...meant }));

describe('one instance of a service', () => {
  test('is restarted without a gap and only once, across a failover and a repeat', async () => {
    const world = await World.start();
    await world.deploy({ instances: 3 });
    let fewest = Infinity;
    world.watch = () => (fewest = Math.min(fewest, world.leader?.engine.views?.job('web').counts.ready ?? 3));
    for (let round = 0; round < 2; round++) {
      await world.change((commands) => commands.restart('web', { ...ONCE, instance: 1 }));
      await world.crashAndRestart();
      await world.run(20_000);
    }
    expect([launches(world), fewest, world.mesos.runningTasks().length]).toEqual([[0, 1, 1, 2], 3, 3]);
    expect(web(world)).toMatchObject({ version: 1, startup: undefined });
  });

  test('is restarted at once if it is backing off', async () => {
    const world = await World.start();
    await world.submit({ command: 'exit 1', backoff: { initial: '1h' } });
    await world.run(5000);
    await restart(world, 0);
    await world.run(5000);
    expect(launches(world)).toEqual([0, 0]);
  });

  test('is killed by its number or its task, and replaced without a back-off', async () => {
    const world = await World.start();
    await world.deploy({ instances: 3, backoff: { initial: '1h' } });
    const { taskId } = world.mesos.runningTasks().find(({ instance }) => instance === 2)!;
    await kill(world, { instance: 0 });
    await kill(world, { taskId });
    await world.run(10_000);
    expect(launches(world)).toEqual([0, 0, 1, 2, 2]);
    expect(web(world)).toMatchObject({ lastFailure: undefined, counts: { ready: 3 } });
    await expect(kill(world, { taskId })).rejects.toMatchObject({ code: 'task-not-found' });
  });

  test('must exist, in this job, and the job must not be stopped', async () => {
    const world = await World.start();
    await world.deploy({ name: 'other' });
    await world.deploy({});
    await expect(kill(world, { taskId: world.launched[0]!.taskId })).rejects.toMatchObject({ code: 'task-not-found' });
    await expect(kill(world, { instance: 1 })).rejects.toMatchObject({ code: 'instance-not-found' });
    await expect(restart(world, 1)).rejects.toMatchObject({ code: 'instance-not-found' });
    await world.change((commands) => commands.stop('web', OPERATOR));
    await expect(restart(world, 0)).rejects.toMatchObject({ code: 'not-restartable' });
  });
});

describe('a batch job', () => {
  test('spends a retry on a kill and none on a restart, which also reopens a failed instance', async () => {
    const world = await World.start();
    await world.submit({ kind: 'batch', instances: 2, retries: 1, overrides: { 1: { command: 'true' } } });
    const failed: number[] = [];
    await world.run(5000);
    for (const act of ['restart', 'kill', 'kill', 'restart']) {
      await (act === 'kill' ? kill(world, { instance: 0 }) : restart(world, 0));
      await world.crashAndRestart();
      await world.run(10_000);
      failed.push(web(world).counts.failed);
    }
    expect([failed, launches(world), web(world).status]).toEqual([[0, 0, 1, 0], [0, 0, 0, 0, 1], 'running']);
    await expect(restart(world, 1)).rejects.toMatchObject({ code: 'not-restartable' });
  });

  test('runs only its failed instances again, once for a key', async () => {
    const world = await World.start();
    await world.submit({ kind: 'batch', instances: 4, command: 'true', overrides: { 2: { command: 'exit 1' } } });
    for (let round = 0; round < 2; round++) {
      await world.run(10_000);
      await world.change((commands) => commands.start('web', { ...ONCE, failed: true }));
    }
    await world.run(10_000);
    expect(launches(world)).toEqual([0, 1, 2, 2, 3]);
    expect(web(world)).toMatchObject({ status: 'failed', execution: 1 });
  });

  test('that has no failed instance runs nothing again', async () => {
    const world = await World.start();
    await world.submit({ kind: 'batch', command: 'true' });
    await world.run(10_000);
    const job = await world.change((commands) => commands.start('web', { ...OPERATOR, failed: true }));
    expect(job).toMatchObject({ status: 'succeeded', execution: 1 });
  });
});

test('an automatic service port is free, and stays through updates, a new name, a failover and a rollback', async () => {
  const world = await World.start();
  const auto = (name: string) => ({ ports: [{ name, servicePort: 'auto' }] });
  const published = () => world.views.endpoints().map(({ ports }) => ports.map(({ servicePort }) => servicePort));
  await world.deploy({ name: 'api', ports: [{ name: 'http', servicePort: 20_000 }] });
  expect(world.plan(jobWith(auto('http'))).summary).toContain('service port 19999');
  await world.deploy(auto('http'));
  await world.deploy({ name: 'www', ...auto('http') });
  await world.change((commands) => commands.delete('api', OPERATOR));
  expect((await world.submit(auto('http'))).action).toBe('none');
  await world.deploy(auto('web'));
  await world.crashAndRestart();
  expect(web(world).servicePorts).toEqual({ web: 19_999 });
  await world.change((commands) => commands.rollBack('web', undefined, OPERATOR));
  await world.run(20_000);
  expect(published()).toEqual([[19_999], [19_998]]);
  const clash = world.submit({ name: 'other', ports: [{ name: 'http', servicePort: 19_999 }] });
  await expect(clash).rejects.toMatchObject({ code: 'service-port-taken' });
});
