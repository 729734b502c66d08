import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

const RUN = { start: true };
const AMBIGUOUS = { code: 'ambiguous-change', message: expect.stringMatching(/"all".*"unfinished"/) };
const untilFinished = (world: World) => world.until(() => world.views.job('web').finishedAt !== undefined);

describe('a finished batch job', () => {
  const TEN = { kind: 'batch', command: 'true', instances: 10 };
  async function finished(fields: object = TEN) {
    const world = await World.start();
    await world.submit(fields);
    await untilFinished(world);
    return world;
  }

  test.each([
    { instances: 12 },
    { instances: 8 },
    { description: 'monthly' },
    { retries: 2 },
    { constraints: [['hostname', 'UNLIKE', 'x']] },
    { overrides: { 3: { command: 'sleep 1' } } },
  ])('refuses %j, in a plan too', async (edit) => {
    const world = await finished();
    await expect(world.submit({ ...TEN, ...edit }, RUN)).rejects.toMatchObject(AMBIGUOUS);
    expect(() => world.plan(jobWith({ ...TEN, ...edit }), RUN)).toThrow('Set rerun to "all"');
    expect(world.views.job('web')).toMatchObject({ version: 1, status: 'succeeded' });
  });

  test.each([
    [{}, RUN, 10],
    [{ command: 'sleep 1' }, RUN, 10],
    [{ instances: 12 }, { rerun: 'all' }, 12],
    [{ instances: 12 }, { rerun: 'unfinished' }, 2],
    [{ instances: 12 }, {}, 2],
    [{ description: 'monthly' }, { rerun: 'unfinished' }, 0],
  ] as const)('with %j and %j runs %i, as its plan says', async (edit, options, count) => {
    const world = await finished();
    const plan = world.plan(jobWith({ ...TEN, ...edit }), options);
    const { action } = await world.submit({ ...TEN, ...edit }, options);
    await world.run(20_000);
    expect(world.launched.length - 10).toBe(count);
    expect(plan).toMatchObject({ action, instances: { start: count, replace: 0 } });
    expect(world.views.job('web').status).toBe('succeeded');
  });

  test('reruns only its failed instances, with their retries afresh, across a restart', async () => {
    const world = await finished({ ...TEN, retries: 1, overrides: { '3,7': { command: 'exit 1' } } });
    const before = world.launched.length;
    expect(world.plan(jobWith(TEN), { rerun: 'unfinished' }).instances).toMatchObject({ start: 2, keep: 8 });
    await world.submit(TEN, { rerun: 'unfinished' });
    await world.crashAndRestart();
    await untilFinished(world);
    expect(world.mesos.startedCount - before).toBe(2);
    expect(world.views.job('web')).toMatchObject({ status: 'succeeded', execution: 1 });
  });

  test('cannot take a task that would never run, by a submission or a rollback', async () => {
    const world = await finished();
    const changed = { ...TEN, command: 'sleep 1' };
    await expect(world.submit(changed, { rerun: 'unfinished' })).rejects.toThrow('would not run at all');
    const oneChanged = { ...TEN, instances: 11, overrides: { 0: { command: 'sleep 1' } } };
    await expect(world.submit(oneChanged, { rerun: 'unfinished' })).rejects.toThrow('would not run at all');
    await world.submit(changed);
    await untilFinished(world);
    const rollBack = (options = {}) =>
      world.change((commands) => commands.rollBack('web', 1, { ...OPERATOR, ...options }));
    await expect(rollBack()).rejects.toMatchObject(AMBIGUOUS);
    expect(await rollBack({ rerun: 'all' })).toMatchObject({ execution: 3, status: 'pending' });
  });
});

describe('an unfinished batch job', () => {
  const on = (DAY: string) => ({
    kind: 'batch',
    command: 'sleep 60',
    instances: 2,
    env: { DAY },
    overrides: { 0: { command: 'true' } },
  });
  async function running() {
    const world = await World.start();
    await world.submit(on('mon'));
    await world.run(5000);
    return world;
  }

  test('refuses a changed task, stopped or not, and takes other edits', async () => {
    const world = await running();
    await expect(world.submit(on('tue'), RUN)).rejects.toMatchObject(AMBIGUOUS);
    await expect(world.submit({ ...on('tue'), instances: 0 }, RUN)).rejects.toMatchObject(AMBIGUOUS);
    expect((await world.submit({ ...on('mon'), priority: 3 }, RUN)).job.taskVersion).toBe(1);
    await world.change((commands) => commands.stop('web', OPERATOR));
    await expect(world.submit(on('tue'), RUN)).rejects.toMatchObject(AMBIGUOUS);
  });

  test.each([
    ['all', 2],
    ['unfinished', 1],
  ] as const)('with %s kills the old task first, and runs the new one', async (rerun, count) => {
    const world = await running();
    const { start, replace } = world.plan(jobWith(on('tue')), { rerun }).instances;
    expect((await world.submit(on('tue'), { rerun })).job.taskVersion).toBe(2);
    await world.crashAndRestart();
    await world.run(20_000);
    expect(world.mesos.runningTasks()).toMatchObject([{ env: { DAY: 'tue' } }]);
    expect([world.mesos.startedCount - 2, start + replace]).toEqual([count, count]);
  });

  test('does not count an old task that finishes before its kill lands', async () => {
    const world = await running();
    world.network.fateOf = ({ type }) => (type === 'KILL' ? 'dropped' : 'delivered');
    await world.submit(on('tue'), { rerun: 'unfinished' });
    await world.run(70_000);
    expect(world.views.job('web').status).toBe('running');
    expect(world.mesos.runningTasks()).toMatchObject([{ env: { DAY: 'tue' } }]);
  });
});
