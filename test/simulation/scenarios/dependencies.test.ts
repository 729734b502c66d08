import { runSlices } from '@paceline/planner';
import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

const batch = (name: string, fields: object = {}) => ({ name, kind: 'batch', command: 'sleep 5', ...fields });
const statusOf = (world: World, name: string) => world.views.job(name).status;
const untilStatus = (world: World, name: string, status: string) => world.until(() => statusOf(world, name) === status);
const releasesOf = (world: World) =>
  world.mesos.runningTasks().flatMap(({ job, env }) => (job === 'web' ? env.RELEASE : []));

describe('what a job waits for', () => {
  test('it launches nothing until a batch parent has succeeded and a service is available', async () => {
    const world = await World.start();
    await world.submit(batch('extract'));
    await world.submit({ name: 'db', update: { minReady: '30s' } });
    await world.submit(batch('load', { after: ['extract', 'db'] }));
    expect(world.whyText('load')).toBe(
      'It waits for extract to succeed. It waits for db to be rolled out and available.',
    );
    await world.run(25_000);
    expect(world.views.job('load')).toMatchObject({
      status: 'pending',
      awaiting: { what: 'start', parents: [{ state: 'met' }, { job: 'db', state: 'waiting' }] },
    });
    expect(world.hostsOf('load')).toEqual([]);
    expect(world.views.dependencyCounts()).toEqual({ awaiting: 1, blocked: 0 });
    await untilStatus(world, 'load', 'succeeded');
    expect(world.views.dependencyCounts()).toEqual({ awaiting: 0, blocked: 0 });
  });

  test('with "on: end" a failure will do', async () => {
    const world = await World.start();
    await world.submit(batch('extract', { command: 'exit 1' }));
    await world.submit(batch('tidy', { after: [{ job: 'extract', on: 'end' }] }));
    await untilStatus(world, 'tidy', 'succeeded');
    expect(statusOf(world, 'extract')).toBe('failed');
  });

  test('a parent that is unknown, or has no instances, is awaited', async () => {
    const world = await World.start();
    expect(world.plan(jobWith(batch('load', { after: 'extract' }))).summary).toContain(
      'It first waits for extract. The scheduler does not have extract yet.',
    );
    await world.submit(batch('load', { after: 'extract' }));
    expect(world.whyText('load')).toContain('no job has that name yet');
    await world.submit(batch('extract', { instances: 0 }));
    await world.run(60_000);
    expect(world.whyText('load')).toContain('that job has no instances');
    await world.change((commands) => commands.scale('extract', 1, OPERATOR));
    await untilStatus(world, 'load', 'succeeded');
  });

  test('a batch job that waits can be corrected without saying what runs again', async () => {
    const world = await World.start();
    await world.submit(batch('load', { after: 'extract', command: 'exit 1' }));
    await world.submit(batch('load', { after: 'extract' }));
    await world.submit(batch('extract'));
    await untilStatus(world, 'load', 'succeeded');
  });

  test('a change of "after" restarts nothing, and can release a job', async () => {
    const world = await World.start();
    await world.deploy({});
    await world.submit({ after: 'missing' });
    await world.submit(batch('load', { after: 'missing' }));
    await world.submit(batch('load'));
    await untilStatus(world, 'load', 'succeeded');
    expect(await world.submit(batch('load', { after: 'missing' }))).toMatchObject({ action: 'update' });
    expect(world.views.job('web').awaiting).toBeUndefined();
    expect(world.launched).toHaveLength(2);
  });
});

describe('a cycle', () => {
  const refusal = (path: string) => ({ code: 'dependency-cycle', message: expect.stringContaining(path) });

  test('is refused with its path, in a submission and a plan', async () => {
    const world = await World.start();
    await world.submit(batch('b', { after: 'a' }));
    await world.submit(batch('c', { after: ['x', 'b'] }));
    await expect(world.submit(batch('a', { after: 'c' }))).rejects.toMatchObject(refusal('a -> c -> b -> a'));
    await expect(world.submit(batch('a', { after: 'a' }))).rejects.toMatchObject(refusal('a -> a'));
    expect(() => world.plan(jobWith(batch('x', { after: 'c' })))).toThrow('x -> c -> x');
  });

  test("is refused through a child's name, whichever job comes last", async () => {
    const world = await World.start();
    const schedule = { on: 'after' };
    await world.submit(batch('x', { after: 't.n1' }));
    await world.submit(batch('t', { after: 'x' }));
    const template = batch('t', { after: 'x', schedule });
    await expect(world.submit(template)).rejects.toMatchObject(refusal('t -> x -> t.n1 -> t'));
    await world.submit(batch('u', { after: 'y', schedule }));
    await expect(world.submit(batch('y', { after: 'u.n1' }))).rejects.toMatchObject(refusal('y -> u.n1 -> u -> y'));
  });

  test("is refused in a rollback and its plan, and left out of the scheduler's own rollback", async () => {
    const world = await World.start();
    await world.deploy({ name: 'db' });
    await world.deploy({ after: 'db' });
    await world.submit({ command: 'sleep 8; exit 1', update: { minReady: '1m' } });
    await world.submit({ name: 'db', after: 'web' });
    const rollBack = world.change((commands) => commands.rollBack('web', 1, OPERATOR));
    await expect(rollBack).rejects.toMatchObject(refusal('web -> db -> web'));
    expect(() => runSlices(world.views.planChange('web', { type: 'rollback', version: 1 }), Infinity)).toThrow(
      'web -> db -> web',
    );
    await world.until(() => world.views.job('web').version === 3);
    expect(world.views.job('web').spec).toMatchObject({ command: 'sleep 1000000', after: [] });
  });

  test('is found in a very long chain, down all of which a dead end is told', async () => {
    const world = await World.start();
    const length = 6000;
    const link = jobWith(batch('link'));
    const numbers = Array.from({ length }, (_, at) => at + 1);
    await world.change((commands) => {
      for (const at of [...numbers.filter((one) => one % 2), ...numbers.filter((one) => one % 2 === 0)])
        commands.submit({ ...link, name: `j${at}`, after: `j${at - 1}` }, OPERATOR);
    });
    const closing = world.submit(batch('j0', { after: `j${length}` }));
    await expect(closing).rejects.toMatchObject(refusal(`j0 -> j${length} -> j${length - 1}`));
    await world.submit(batch('j0', { command: 'exit 1' }));
    await untilStatus(world, 'j0', 'failed');
    expect(world.views.dependencyCounts()).toEqual({ awaiting: length, blocked: length });
  });
});

describe('a parent that comes to a dead end', () => {
  test.each([
    ['failed', 'has failed', (commands) => commands.kill('extract', { ...OPERATOR, instance: 0 })],
    ['stopped', 'is stopped', (commands) => commands.stop('extract', OPERATOR)],
    ['deleted', 'was deleted', (commands) => commands.delete('extract', OPERATOR)],
  ])('leaves the job pending when it is %s, and a later success releases it', async (state, words, end) => {
    const world = await World.start();
    await world.submit(batch('extract'));
    await world.submit(batch('load', { after: 'extract' }));
    await world.submit(batch('report', { after: 'load' }));
    await untilStatus(world, 'extract', 'running');
    await world.change(end);
    await world.run(30_000);
    await world.crashAndRestart();
    for (const name of ['load', 'report'])
      expect(world.views.job(name)).toMatchObject({
        status: 'pending',
        awaiting: { blocker: { job: 'extract', state } },
      });
    expect(world.whyText('load')).toContain(words);
    expect(world.whyText('report')).toContain('Further up, extract');
    await world.submit(batch('extract'), { start: true });
    expect(world.views.job('report').awaiting?.blocker).toBeUndefined();
    await untilStatus(world, 'report', 'succeeded');
  });

  test('an update that is undone releases nobody who waited for it', async () => {
    const world = await World.start();
    await world.deploy({});
    await world.submit({ command: 'exit 1' });
    await world.submit(batch('smoke', { after: 'web' }));
    await world.run(120_000);
    expect(world.views.job('smoke').awaiting).toMatchObject({ blocker: { job: 'web', state: 'failed' } });
    await world.submit(batch('later', { after: 'web' }));
    await untilStatus(world, 'later', 'succeeded');
  });
});

describe('a release', () => {
  test("outlasts a failover and the parent's later failure, and each execution needs its own", async () => {
    const world = await World.start();
    await world.submit(batch('extract'));
    await world.submit(batch('load', { after: 'extract', command: 'sleep 60', retries: 1 }));
    await untilStatus(world, 'load', 'running');
    await world.submit(batch('extract', { command: 'exit 1' }));
    await untilStatus(world, 'extract', 'failed');
    await world.crashAndRestart();
    world.crashTaskOf('load');
    await untilStatus(world, 'load', 'succeeded');
    await world.change((commands) => commands.start('load', OPERATOR));
    await world.run(60_000);
    expect(world.hostsOf('load')).toHaveLength(2);
    expect(statusOf(world, 'load')).toBe('pending');
  });

  test('is not given while a restored store is held', async () => {
    const world = await World.start();
    await world.submit(batch('extract'));
    await world.submit(batch('load', { after: 'extract' }));
    await untilStatus(world, 'extract', 'running');
    world.leader!.clock.die();
    world.store.database.scheduler = { ...world.store.database.scheduler!, restore: 'held' };
    world.startScheduler();
    await world.run(60_000);
    expect(statusOf(world, 'extract')).toBe('succeeded');
    expect(world.views.job('load').awaiting).toBeDefined();
    await world.change((commands) => commands.confirmRecovery());
    await untilStatus(world, 'load', 'succeeded');
  });

  test('an awaited parent is not pruned', async () => {
    const world = await World.start({ settings: { historyMaxJobs: 1 } });
    await world.submit(batch('load', { after: ['extract', 'missing'] }));
    for (const name of ['extract', 'other', 'another']) await world.submit(batch(name));
    await world.run(60_000);
    expect(world.views.poolOfJob('other')).toBeUndefined();
    expect(statusOf(world, 'extract')).toBe('succeeded');
  });

  test("a new service's deadline starts there", async () => {
    const world = await World.start();
    await world.submit(batch('migrate', { command: 'sleep 300' }));
    await world.submit({ after: 'migrate', update: { deadline: '1m' }, resources: { cpus: 999, mem: 1 } });
    await world.run(350_000);
    expect(world.views.job('web').startup?.state).toBe('waiting');
    await world.run(20_000);
    expect(world.views.job('web').startup?.state).toBe('failed');
  });
});

describe("a service's update that waits", () => {
  const web = (RELEASE: string, fields: object = {}) => ({
    instances: 2,
    env: { RELEASE },
    update: { deadline: '1m' },
    ...fields,
  });

  async function startWaiting(fields: object = {}) {
    const world = await World.start();
    await world.deploy(web('1'));
    const update = web('2', { after: 'migrate', ...fields });
    expect(world.plan(jobWith(update)).summary).toContain('The old tasks keep serving while the update waits for');
    await world.submit(update);
    return world;
  }

  test('keeps its old tasks, replaces, drains and scales at the old version, and then rolls out', async () => {
    const world = await startWaiting();
    world.crashTaskOf('web');
    await world.run(10_000);
    await world.crashAndRestart();
    const { hostname } = world.mesos.runningTasks()[0]!;
    await world.change((commands) => commands.setHostModes([hostname], 'draining'));
    await world.change((commands) => commands.scale('web', 3, OPERATOR));
    await world.run(600_000);
    expect(releasesOf(world)).toEqual(['1', '1', '1']);
    expect(world.mesos.runningTasks().map((task) => task.hostname)).not.toContain(hostname);
    expect(world.whyText('web')).toContain('The update waits for migrate');

    await world.submit(batch('migrate'));
    world.watch = () => expect(world.views.job('web').counts.ready).toBe(3);
    await world.until(() => world.views.job('web').rollout?.state === 'done');
    await world.run(5000);
    expect(releasesOf(world)).toEqual(['2', '2', '2']);
    expect(world.warnings).toEqual([]);
  });

  test('holds the instances that it adds, and is let through by neither a restart nor a newer file', async () => {
    const world = await startWaiting({ instances: 3 });
    await world.change((commands) => commands.restart('web', OPERATOR));
    await world.submit(web('3', { after: 'migrate', instances: 3 }));
    world.crashTaskOf('web');
    await world.run(60_000);
    expect(releasesOf(world)).toEqual(['1', '1']);
    await world.submit(batch('migrate'));
    await world.run(60_000);
    expect(releasesOf(world)).toEqual(['3', '3', '3']);
  });

  test.each([
    ['a rollback', (commands) => commands.rollBack('web', undefined, OPERATOR)],
    ['the file that runs', (commands) => commands.submit(jobWith(web('1', { after: 'migrate' })), OPERATOR)],
  ])('is ended by %s, which does not wait', async (_what, undo) => {
    const world = await startWaiting();
    await world.change(undo);
    await untilStatus(world, 'web', 'running');
    expect(world.views.job('web').awaiting).toBeUndefined();
    expect(world.launched).toHaveLength(2);
  });

  test('does not bring back the old version of a service that was stopped', async () => {
    const world = await World.start();
    await world.deploy(web('1'));
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.submit(web('2', { after: 'migrate' }));
    await world.run(60_000);
    expect(releasesOf(world)).toEqual([]);
    await world.submit(batch('migrate'));
    await world.run(60_000);
    expect(releasesOf(world)).toEqual(['2', '2']);
  });
});

describe('with a schedule', () => {
  const onTrigger = { schedule: { on: 'trigger' } };
  const onAfter = (after: unknown) => ({ after, schedule: { on: 'after' } });
  const trigger = (world: World, name: string) => world.change((commands) => commands.trigger(name, OPERATOR));
  const childrenOf = (world: World, parent: string) =>
    world.views.jobs({ limit: 100, parent }).items.map(({ name, status }) => `${name} ${status}`);

  async function runAgain(world: World, name: string) {
    await world.submit(batch(name), { start: true });
    await world.run(30_000);
  }

  test("a template's newest child is what is awaited", async () => {
    const world = await World.start();
    await world.submit(batch('import', { ...onTrigger, command: 'exit 1' }));
    await world.submit(batch('load', { after: 'import' }));
    expect(world.whyText('load')).toBe('It waits for the newest child of import to succeed.');
    await trigger(world, 'import');
    await world.run(30_000);
    expect(world.whyText('load')).toContain('paceline start import.n1 --failed');
    await world.submit(batch('import', onTrigger));
    await trigger(world, 'import');
    await untilStatus(world, 'load', 'succeeded');
  });

  test("the children of a cron job wait, and not for the parent's child of the time before", async () => {
    const world = await World.start({ settings: { instancesPerTurn: 1 } });
    const schedule = { cron: '* * * * *' };
    await world.submit(batch('report', { schedule, after: 'import' }));
    await world.submit(batch('import', { schedule, command: 'sleep 20' }));
    expect(world.views.job('report')).toMatchObject({ status: 'scheduled', awaiting: undefined });
    world.watch = () => expect(world.mesos.runningTasks().length).toBeLessThan(2);
    await world.run(220_000);
    expect(childrenOf(world, 'report').filter((child) => child.endsWith('succeeded')).length).toBeGreaterThan(1);
  });

  test('"on: after" fires once every parent has a new result, and several count as one', async () => {
    const world = await World.start();
    await world.submit(batch('report', onAfter(['a', 'b'])));
    await runAgain(world, 'a');
    await runAgain(world, 'a');
    expect(world.whyText('report')).toContain('The next firing waits for b');
    await world.submit(batch('a', { command: 'exit 1' }));
    await runAgain(world, 'b');
    await world.crashAndRestart();
    await runAgain(world, 'b');
    expect(childrenOf(world, 'report')).toEqual(['report.n1 succeeded']);
    await runAgain(world, 'a');
    expect(childrenOf(world, 'report')).toEqual(['report.n1 succeeded', 'report.n2 succeeded']);
  });

  test('a crash at any moment leaves one child for a result, down a chain of templates', async () => {
    for (let delayMs = 0; delayMs < 30; delayMs += 3) {
      const world = await World.start();
      await world.submit(batch('c', onAfter('b')));
      await world.submit(batch('b', onAfter('a')));
      await world.submit(batch('a'));
      await untilStatus(world, 'a', 'succeeded');
      await world.run(delayMs);
      await world.crashAndRestart();
      await world.run(120_000);
      expect([...childrenOf(world, 'b'), ...childrenOf(world, 'c')]).toEqual(['b.n1 succeeded', 'c.n1 succeeded']);
    }
  });

  test('a result that comes while the template is stopped is not caught up on', async () => {
    const world = await World.start();
    await world.submit(batch('report', onAfter('a')));
    await world.change((commands) => commands.stop('report', OPERATOR));
    await runAgain(world, 'a');
    await world.change((commands) => commands.start('report', OPERATOR));
    await world.run(30_000);
    expect(childrenOf(world, 'report')).toEqual([]);
    await runAgain(world, 'a');
    expect(childrenOf(world, 'report')).toHaveLength(1);
  });

  test('"on: after" needs parents', () => {
    expect(() => jobWith(batch('report', onAfter([])))).toThrow('so the job needs the key after');
  });
});

test('a job that runs again with its parents ready keeps the time that it has waited for room', async () => {
  const world = await World.start({ agents: [{ resources: 'cpus:1;mem:1024' }] });
  await world.deploy({ name: 'db' });
  const report = { name: 'report', kind: 'batch', after: ['db'] };
  await world.submit({ ...report, command: 'sleep 1' });
  await world.run(10_000);
  const before = world.views.diagnostics().waitingSinceMs;
  expect(Object.keys(before)).toHaveLength(1);
  await world.submit({ ...report, command: 'sleep 2' }, { rerun: 'all' });
  expect(world.views.diagnostics().waitingSinceMs).toEqual(before);
});
