import { describe, expect, test } from 'vitest';
import { drainByForce } from '../users.js';
import { OPERATOR, World } from '../world/world.js';

async function cutOff(fields: object) {
  const world = await World.start();
  await world.submit(fields);
  await world.run(5000);
  const { hostname, taskId } = world.mesos.runningTasks()[0]!;
  world.mesos.partition(hostname);
  await world.run(120_000);
  return { world, hostname, taskId };
}

const why = (world: World) => world.views.why('web').reasons.join(' ');

describe('a batch task without retries', () => {
  const ONCE = { kind: 'batch', command: 'sleep 600' };

  test('is waited for, across a restart, and its end counts', async () => {
    const { world, hostname, taskId } = await cutOff(ONCE);
    await world.crashAndRestart();
    await world.run(120_000);
    expect(why(world)).toContain(taskId);
    expect(why(world)).toContain(`paceline drain ${hostname} --force`);
    world.mesos.heal(hostname);
    await world.until(() => world.views.job('web').status === 'succeeded', 600_000);
    expect(world.launched).toHaveLength(1);
  });

  test('fails when it is given up, and is killed if it returns', async () => {
    const { world, hostname } = await cutOff(ONCE);
    await world.change((commands) => drainByForce(commands, world, hostname));
    expect(world.views.job('web')).toMatchObject({ status: 'failed', lastFailure: { hostname } });
    world.mesos.heal(hostname);
    await world.run(10_000);
    expect(world.mesos.runningTasks()).toEqual([]);
    expect(world.launched).toHaveLength(1);
  });

  test('keeps a new execution from starting beside it', async () => {
    const { world } = await cutOff(ONCE);
    await world.submit(ONCE, { rerun: 'all' });
    await world.crashAndRestart();
    await world.run(120_000);
    expect(world.launched).toHaveLength(1);
  });

  test.each([{ retries: 1 }, { replaceUnreachableAfter: '1m' }])('runs again with %j', async (fields) => {
    expect((await cutOff({ ...ONCE, ...fields })).world.launched).toHaveLength(2);
  });
});

describe('with a task that is never replaced', () => {
  const NEVER = { replaceUnreachableAfter: 'never' };

  test.each([
    ['stop', 'stopping', [{ status: 'stopped' }]],
    ['delete', 'deleting', []],
  ] as const)('%s waits and names it, until it is forced', async (verb, status, afterwards) => {
    const { world, hostname, taskId } = await cutOff(NEVER);
    await world.change((commands) => commands[verb]('web', OPERATOR));
    await world.crashAndRestart();
    await world.run(120_000);
    expect(world.views.job('web').status).toBe(status);
    expect(world.views.why('web').waiting).toBe(true);
    expect(why(world)).toContain(`${taskId} on ${hostname}`);

    world.referee.noteForce(() => true);
    await world.change((commands) => commands[verb]('web', { ...OPERATOR, force: true }));
    expect(world.views.jobs({ limit: 1 }).items).toMatchObject(afterwards);
    world.mesos.heal(hostname);
    await world.run(10_000);
    expect(world.mesos.runningTasks()).toEqual([]);
  });

  test('scaling it away counts and names it', async () => {
    const { world, taskId } = await cutOff(NEVER);
    expect((await world.change((commands) => commands.scale('web', 0, OPERATOR))).stoppingTasks).toBe(1);
    expect(why(world)).toContain(taskId);
  });

  test('the name stays taken until the task has ended', async () => {
    const { world, hostname } = await cutOff(NEVER);
    await world.change((commands) => commands.delete('web', OPERATOR));
    await world.run(120_000);
    await expect(world.submit(NEVER)).rejects.toMatchObject({ code: 'job-deleting' });
    world.mesos.heal(hostname);
    await world.until(() => world.views.overview().jobs === 0);
    expect(world.mesos.runningTasks()).toEqual([]);
  });

  test('a drain counts and names it, until it is forced', async () => {
    const { world, hostname, taskId } = await cutOff(NEVER);
    const [drained] = await world.change((commands) => commands.setHostModes([hostname], 'draining'));
    expect(drained).toMatchObject({ serviceTasks: 1, batchTasks: 0, unreachableTasks: [taskId] });
    const [forced] = await world.change((commands) => drainByForce(commands, world, hostname));
    expect(forced).toMatchObject({ serviceTasks: 0, batchTasks: 0, unreachableTasks: [] });
    await world.until(() => world.views.job('web').counts.ready === 1);
  });
});
