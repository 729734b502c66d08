import { expect, it, onTestFinished } from 'vitest';
import { recordedMasterZnodes, skipZooKeeper, startZooKeeper } from '@paceline/testkit/zookeeper';
import {
  expectEachRanOnce,
  liveTaskIds,
  run,
  serve,
  service,
  sqlite,
  startMaster,
  storm,
  untilBooks,
} from './support.js';

it.skipIf(skipZooKeeper)('finds the leading master through ZooKeeper, and follows it when it changes', async () => {
  const zookeeper = await startZooKeeper();
  onTestFinished(() => zookeeper.stop());
  // Two clusters that know nothing of each other, so that no redirect can stand in for ZooKeeper.
  const [first, second] = [await startMaster(), await startMaster()];
  const znodes = recordedMasterZnodes(new URL(first.url).port, new URL(second.url).port);
  await zookeeper.create('/mesos/log_replicas');
  for (const { name, data } of znodes) await zookeeper.create(`/mesos/${name}`, data);

  const scheduler = await serve({ url: `zk://127.0.0.1:${zookeeper.port}/mesos` }, await sqlite.newStore());
  await run(first, scheduler, service(2));
  const { frameworkId } = await scheduler.get('/v1/status');
  expect(second.ledger.read().calls.SUBSCRIBE).toBe(0);

  // The old leader's stream stays open, so only the watch can tell.
  await zookeeper.remove(`/mesos/${znodes[0].name}`);
  await untilBooks(second, ({ calls }) => calls.SUBSCRIBE > 0);
  await run(second, scheduler, service(1, { name: 'db' }));
  expect(second.tasks()).toMatchObject([{ frameworkId }]);
});

it('redirects and stale stream id: a storm ends with each instance run once through three master failovers', async () => {
  const [master, job] = [await startMaster({ agents: 64, masters: 3 }), storm(20_000)];
  const scheduler = await serve({ url: master.urls.toReversed().join(',') }, await sqlite.newStore());
  await scheduler.submit(job);
  for (const downMs of [0, 200, 0]) {
    const target = master.ledger.read().launches + 2000;
    await untilBooks(master, ({ launches }) => launches > target);
    master.faults.failover({ downMs, agentsReturnAfterMs: 100 });
  }
  await expectEachRanOnce(master, scheduler, job);
}, 180_000);

it('dead subscription: a stream that stays open and silent is replaced, and what it lost is caught up', async () => {
  const master = await startMaster({ heartbeatIntervalMs: 200 });
  const scheduler = await serve(master, await sqlite.newStore());
  await run(master, scheduler, service(2));
  master.faults.silenceStream();
  master.faults.endTask({ taskId: liveTaskIds(master)[0] });
  await untilBooks(master, ({ tasksByState }) => tasksByState.TASK_RUNNING === 2);
  expect(master.ledger.launchesByInstance('web')).toEqual([2, 1]);
});
