import { expect, it } from 'vitest';
import {
  agentWith,
  batch,
  expectEachRanOnce,
  liveTaskIds,
  run,
  serve,
  serveToTheEnd,
  service,
  sqlite,
  startMaster,
  storm,
  untilBooks,
  untilReconciled,
} from './support.js';

it('leaves tasks running on SIGTERM, and finds them again under the same framework id', async () => {
  const [master, store] = [await startMaster(), await sqlite.newStore()];
  const first = await serve(master, store);
  await run(master, first, service(5));
  const [tasks, { frameworkId }] = [liveTaskIds(master), await first.get('/v1/status')];
  expect(await first.stop()).toMatchObject({ code: 0 });

  const second = await serve(master, store);
  await untilReconciled(second);
  expect(await second.get('/v1/status')).toMatchObject({ frameworkId, liveTasks: 5, pendingInstances: 0 });
  expect(liveTaskIds(master)).toEqual(tasks);
  expect(master.ledger.read()).toMatchObject({ launches: 5, calls: { KILL: 0, TEARDOWN: 0 } });
});

it('refuses a second process on a data directory, and leaves the first subscribed', async () => {
  const [master, store] = [await startMaster(), await sqlite.newStore()];
  const first = await serve(master, store);
  const stderr = expect.stringContaining(`Another Paceline process is using the data directory ${store.dataDir}`);
  expect(await serveToTheEnd(master, store)).toMatchObject({ code: 1, stderr });
  await run(master, first, service(1));
  expect(master.ledger.read().calls.SUBSCRIBE).toBe(1);
});

it('early ack: an instance succeeds once, on whichever side of its ack the scheduler dies', async () => {
  const [master, store, job] = [await startMaster(), await sqlite.newStore(), batch(3)];
  const first = await serve(master, store);
  await run(master, first, job);
  const [acknowledged, onlyStored, unseen] = liveTaskIds(master);

  master.faults.endTask({ taskId: acknowledged, exitCode: 0 });
  await untilBooks(master, ({ unacknowledgedUpdates }) => unacknowledgedUpdates === 0);
  master.faults.dropCalls({ call: 'ACKNOWLEDGE' });
  master.faults.endTask({ taskId: onlyStored, exitCode: 0 });
  await untilBooks(master, ({ droppedCalls }) => droppedCalls === 1);
  first.signal('SIGKILL');
  master.faults.endTask({ taskId: unseen, exitCode: 0 });
  await first.ended;

  await expectEachRanOnce(master, await serve(master, store), job);
});

it('completes 200,000 tasks on 2,000 agents after a SIGKILL in the middle, each launched once', async () => {
  const master = await startMaster({ agents: 2000, resources: agentWith(16) });
  const [store, job] = [await sqlite.newStore(), storm(200_000)];
  const first = await serve(master, store);
  await first.submit(job);
  for (let target = 20_000; target <= 100_000; target += 20_000) {
    await untilBooks(master, ({ launches }) => launches >= target);
  }
  await first.stop('SIGKILL');
  expect(master.ledger.read().launches).toBeLessThan(job.instances);
  await expectEachRanOnce(master, await serve(master, store), job);
}, 600_000);

it('kills: stops 5,000 tasks through dropped KILLs and a crash, and the straggler when it returns', async () => {
  const [master, store] = [await startMaster({ agents: 10 }), await sqlite.newStore()];
  const first = await serve(master, store);
  await run(master, first, service(5000));
  const agent = master.tasks()[0].agentId;
  const stragglers = master.tasks().filter(({ agentId }) => agentId === agent).length;
  master.faults.partitionAgent({ agent });
  await first.untilJob('web', ({ counts }) => counts.unreachable === stragglers);

  master.faults.dropCalls({ call: 'KILL', probability: 1 });
  await first.send('POST', '/v1/jobs/web/stop');
  await untilBooks(master, ({ droppedCalls }) => droppedCalls > 1000);
  await first.stop('SIGKILL');
  master.faults.clear();
  master.faults.partitionAgent({ agent });
  master.faults.dropCalls({ call: 'KILL', count: 500 });

  const second = await serve(master, store);
  await second.untilJob('web', ({ stoppingTasks }) => stoppingTasks === stragglers);
  expect(await second.get('/v1/jobs/web')).toMatchObject({ status: 'stopping' });
  expect(liveTaskIds(master)).toHaveLength(stragglers);
  master.faults.returnAgent({ agent });
  await second.untilJob('web', ({ status }) => status === 'stopped');
  await untilBooks(master, ({ tasksByState }) => tasksByState.TASK_KILLED === 5000);
  expect(master.ledger.read().launches).toBe(5000);
}, 180_000);
