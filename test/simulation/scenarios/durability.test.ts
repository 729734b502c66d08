import { expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

/** Whether the promise settles while a commit of a second is under way. */
async function isAnsweredEarly(world: World, answer: Promise<unknown>) {
  let isSettled = false;
  const noteSettled = () => (isSettled = true);
  answer.then(noteSettled, noteSettled);
  await world.run(900);
  return isSettled;
}

test('"already exists" waits until the job is stored', async () => {
  const world = await World.start();
  await world.run(5000);
  world.store.commitMs = [1000, 1000];
  const create = () =>
    world.leader!.engine.change((commands) => commands.submit(jobWith({}), { ...OPERATOR, mustBeNew: true }));
  void create();
  const repeat = create();
  expect(await isAnsweredEarly(world, repeat)).toBe(false);
  await expect(world.await(repeat)).rejects.toThrow('already exists');
  expect(world.store.database.jobs.size).toBe(1);
});

test('"job-not-found" waits until the deletion is stored', async () => {
  const world = await World.start();
  await world.deploy({ instances: 0 });
  world.store.commitMs = [1000, 1000];
  void world.leader!.engine.change((commands) => commands.delete('web', OPERATOR));
  const read = world.leader!.engine.read((views) => views.job('web'));
  expect(await isAnsweredEarly(world, read)).toBe(false);
  await expect(world.await(read)).rejects.toMatchObject({ code: 'job-not-found' });
  expect(world.store.database.jobs.size).toBe(0);
});

test.each([Infinity, 3000])(
  'half a change is dropped, and the commit before it kept, with a lease of %d ms',
  async (leaseMs) => {
    const world = await World.start({ leaseMs });
    await world.deploy({ instances: 2 });
    const { engine, lifecycle } = world.leader!;
    world.store.commitMs = [500, 500];
    const earlier = engine.change((commands) => commands.submit(jobWith({ name: 'api' }), OPERATOR));
    earlier.catch(() => {});
    await world.run(100);
    const broken = engine.change((commands) => {
      commands.stop('web', OPERATOR);
      throw new TypeError('a bug');
    });
    await expect(broken).rejects.toThrow('a bug');
    await world.run(20_000);
    expect(lifecycle).toContainEqual({ type: 'term-ended', cause: 'A change failed midway: TypeError: a bug' });
    expect(world.views.job('web')).toMatchObject({ status: 'running', counts: { running: 2 } });
    expect(world.views.job('api').counts.running).toBe(1);
    expect(world.sent('KILL')).toEqual([]);
  },
);

test('a read that fails ends no term', async () => {
  const world = await World.start();
  const { engine, lifecycle } = world.leader!;
  await expect(world.await(engine.read(() => JSON.parse('{')))).rejects.toThrow(SyntaxError);
  expect(lifecycle.map(({ type }) => type)).not.toContain('term-ended');
});

test.each(['service', 'batch'])('a restart keeps the back-off of a %s, and its last failure', async (kind) => {
  const world = await World.start();
  await world.submit({ kind, command: 'exit 1', backoff: { initial: '6m' }, ...(kind === 'batch' && { retries: 3 }) });
  await world.run(10_000);
  const { lastFailure } = world.views.job('web');
  await world.crashAndRestart();
  await world.run(340_000);
  expect(world.launched).toHaveLength(1);
  expect(world.views.job('web').lastFailure).toEqual({ ...lastFailure, taskId: world.launched[0]!.taskId });
  await world.run(20_000);
  expect(world.launched).toHaveLength(2);
});

test('a restart keeps how far a back-off has grown, and a new task ends it for good', async () => {
  const world = await World.start();
  await world.submit({ command: 'exit 1', backoff: { initial: '10s', factor: 10, max: '1h' } });
  await world.run(20_000);
  await world.crashAndRestart();
  await world.run(600_000);
  expect(world.launched).toHaveLength(3);
  await world.submit({ backoff: { initial: '10s' } });
  await world.crashAndRestart();
  await world.run(5000);
  expect(world.views.job('web').counts.running).toBe(1);
  expect(world.store.database.backoffs.size).toBe(0);
});
