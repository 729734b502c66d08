import { expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

const ANN = { actor: 'ann', address: '127.0.0.9' };

const recordsOf = (world: World) => [...world.store.database.log.values()].filter(({ kind }) => kind === 'audit');

/** What a request adds to the trail, each record in a few words. */
async function recordedBy(world: World, ask: Parameters<World['change']>[0]) {
  const before = recordsOf(world).length;
  await world.change(ask);
  return recordsOf(world)
    .slice(before)
    .map(({ action, object, version, detail }) => [action, object, version, detail].filter(Boolean).join(' '));
}

test('each change to a job is recorded once, and asking for it again records nothing', async () => {
  const world = await World.start();
  await world.deploy({ instances: 2 });
  const { taskId } = world.mesos.runningTasks()[0];
  const keyed = { ...OPERATOR, idempotencyKey: 'build-7' };
  for (const [ask, record] of [
    [(commands) => commands.kill('web', { ...keyed, taskId }), `job.kill web 1 ${taskId}`],
    [(commands) => commands.scale('web', 3, OPERATOR), 'job.scale web 2 from 2 to 3 instances'],
    [(commands) => commands.submit(jobWith({ instances: 3, env: { A: 'b' } }), OPERATOR), 'job.update web 3'],
    [(commands) => commands.restart('web', keyed), 'job.restart web 4'],
    [(commands) => commands.restart('web', { ...keyed, instance: 1 }), 'job.restart web 4 instance 1'],
    [(commands) => commands.rollBack('web', 2, keyed), 'job.rollback web 5 to version 2'],
    [(commands) => commands.stop('web', OPERATOR), 'job.stop web 5'],
    [(commands) => commands.start('web', OPERATOR), 'job.start web 5'],
  ]) {
    expect(await recordedBy(world, ask)).toEqual([record]);
    expect(await recordedBy(world, ask), record).toEqual([]);
    await world.run(60_000);
  }
  expect(await recordedBy(world, (commands) => commands.start('web', keyed))).toEqual([]);
  expect(await recordedBy(world, (commands) => commands.delete('web', OPERATOR))).toEqual(['job.delete web 5']);
});

test('each change to the cluster is recorded once for each object that it changes', async () => {
  const world = await World.start();
  await world.deploy({});
  await world.change((commands) => commands.setPools([{ name: 'a' }]));
  for (const [ask, ...records] of [
    [(commands) => commands.setPools([{ name: 'a' }, { name: 'b' }]), 'pool.create b'],
    [(commands) => commands.setPools([{ name: 'a', share: 2 }, { name: 'b' }]), 'pool.update a'],
    [(commands) => commands.setHostModes(['host-0', 'host-1'], 'draining'), 'host.drain host-0', 'host.drain host-1'],
    [(commands) => commands.setHostModes(['host-1', 'host-2'], 'up'), 'host.undrain host-1'],
    [(commands) => commands.setLaunchesPaused(true), 'launches.pause cluster'],
    [(commands) => commands.setLaunchesPaused(false), 'launches.resume cluster'],
    [(commands) => commands.confirmRecovery()],
    [(commands) => commands.requestFleet('STOP_REQUESTED'), 'fleet.stop cluster'],
  ]) {
    expect(await recordedBy(world, ask)).toEqual(records);
    expect(await recordedBy(world, ask)).toEqual([]);
  }
  expect(await recordedBy(world, (commands) => commands.deletePool('b'))).toEqual(['pool.delete b']);
});

test('running a finished batch job again is a change, though its version stays', async () => {
  const world = await World.start();
  await world.submit({ kind: 'batch', command: 'exit 1', retries: 0 });
  for (const [failed, record] of [
    [true, 'job.start web 1 the failed instances'],
    [false, 'job.start web 1'],
  ]) {
    await world.until(() => world.views.job('web').status === 'failed');
    expect(await recordedBy(world, (commands) => commands.start('web', { ...OPERATOR, failed }))).toEqual([record]);
  }
  await world.until(() => world.views.job('web').status === 'failed');
  const same = jobWith({ kind: 'batch', command: 'exit 1', retries: 0 });
  expect(await recordedBy(world, (commands) => commands.submit(same, { ...OPERATOR, start: true }))).toEqual([
    'job.start web 1',
  ]);
});

test('a move is recorded for both pools, and a refused one for neither', async () => {
  const world = await World.start();
  await world.change((commands) => commands.setPools([{ name: 'eng' }]));
  await world.submit({});
  await expect(world.submit({ pool: 'nowhere' })).rejects.toMatchObject({ code: 'unknown-pool' });
  await world.submit({ pool: 'eng' });
  expect(recordsOf(world).map(({ pools }) => pools)).toEqual([['eng'], ['default'], ['default', 'eng']]);
});

test('a crash between a change and its answer leaves both the change and its record, or neither', async () => {
  const outcomes = new Set<string>();
  for (const crashAfterMs of [undefined, 0, 2, 10, 60]) {
    const world = await World.start();
    await world.run(5000);
    world.store.commitMs = [50, 50];
    world.leader!.engine.change((commands) => commands.submit(jobWith({}), OPERATOR), ANN).catch(() => {});
    if (crashAfterMs !== undefined) await world.run(crashAfterMs);
    await world.crashAndRestart();
    const jobs = [...world.store.database.jobs.values()];
    expect(recordsOf(world)).toMatchObject(jobs.map(() => ({ ...ANN, action: 'job.create', job: 'web', version: 1 })));
    outcomes.add(jobs.length > 0 ? 'both' : 'neither');
  }
  expect([...outcomes].sort()).toEqual(['both', 'neither']);
});

test('the referee sees a record that is stored apart from its change', async () => {
  const world = await World.start();
  const { store } = world.leader!;
  const commit = store.commit.bind(store);
  store.commit = (writes) => commit(writes.filter(({ type }) => type !== 'log'));
  await expect(world.submit({})).rejects.toThrow('Version 1 of web was stored without a record');
});

test('an update that is rolled back in its own step is recorded with its own version', async () => {
  const world = await World.start();
  await world.deploy({});
  await world.submit({ command: 'exit 1', update: { maxFailures: 50 } });
  await world.until(() => world.views.job('web').restarts > 0);
  await world.submit({ command: 'exit 1', update: { maxFailures: 1 } });
  const versions = world.store.writes.flatMap((write) =>
    write.type === 'log' && write.entry.kind === 'audit' && write.entry.action === 'job.update'
      ? [write.entry.version]
      : [],
  );
  expect([versions, world.views.job('web').version]).toEqual([[2, 3], 4]);
});
