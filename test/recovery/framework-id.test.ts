import { cpSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import {
  batch,
  flagsOf,
  liveTaskIds,
  paceline,
  run,
  serve,
  serveToTheEnd,
  service,
  sqlite,
  startMaster,
  succeed,
  untilReconciled,
  usePostgres,
} from './support.js';

const failure = (message, code = 1) => ({ code, stderr: expect.stringMatching(message) });

async function tearDown(master, frameworkId) {
  const response = await fetch(`${master.url}/api/v1`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ type: 'TEARDOWN', teardown: { framework_id: { value: frameworkId } } }),
  });
  expect(response.status, await response.text()).toBe(200);
}

for (const { name, isSkipped, newStore } of [sqlite, usePostgres()]) {
  describe.skipIf(isSkipped)(name, () => {
    it('framework id: a removed framework stops the scheduler, and the command that it names recovers', async () => {
      const [master, store] = [await startMaster(), await newStore()];
      const first = await serve(master, store);
      await run(master, first, service(3));
      await run(master, first, batch(2));
      master.faults.endTask({ taskId: liveTaskIds(master).find((id) => id.startsWith('work-0-')), exitCode: 0 });
      await first.untilJob('work', ({ counts }) => counts.succeeded === 1);
      const { frameworkId } = await first.get('/v1/status');
      const reset = ['framework', 'reset', ...flagsOf(store)];
      expect(await paceline(...reset, '--yes')).toMatchObject(failure(/Stop (it|every scheduler)/));

      await first.stop();
      await tearDown(master, frameworkId);
      expect(await serveToTheEnd(master, store)).toMatchObject(
        failure(/has been removed.*paceline framework reset/, 6),
      );
      expect(await paceline(...reset)).toMatchObject(failure(/4 tasks.*--yes/));
      expect(await succeed('framework', 'show', ...flagsOf(store))).toContain(frameworkId);
      await succeed(...reset, '--yes');

      const second = await serve(master, store);
      await second.untilJob('web', ({ counts }) => counts.running === 3);
      await second.untilJob('work', ({ counts }) => counts.running === 1 && counts.succeeded === 1);
      expect((await second.get('/v1/status')).frameworkId).not.toBe(frameworkId);
      expect(master.ledger.launchesByInstance('work')).toEqual([1, 2]);
    });
  });
}

it('framework id: tasks without a stored id stop the scheduler before it subscribes, until the id is given', async () => {
  const [master, store] = [await startMaster(), await sqlite.newStore()];
  const first = await serve(master, store);
  await run(master, first, service(3));
  const { frameworkId } = await first.get('/v1/status');
  await first.stop();
  new Sqlite(join(store.dataDir, 'paceline.db')).exec(`DELETE FROM records WHERE kind = 'scheduler'`).close();

  expect(await serveToTheEnd(master, store)).toMatchObject(failure(/no framework id.*paceline framework set-id/, 6));
  expect(master.ledger.read().calls.SUBSCRIBE).toBe(1);
  await succeed('framework', 'set-id', frameworkId, ...flagsOf(store));
  const second = await serve(master, store);
  await untilReconciled(second);
  expect(await second.get('/v1/status')).toMatchObject({ frameworkId, liveTasks: 3, tasksInDoubt: 0 });
  expect(master.ledger.read()).toMatchObject({ launches: 3, calls: { KILL: 0 } });
});

it("kills a lost store's tasks from a new store with the old id, but only once confirmed", async () => {
  const [master, store] = [await startMaster(), await sqlite.newStore()];
  const first = await serve(master, await sqlite.newStore());
  await run(master, first, service(20));
  const { frameworkId } = await first.get('/v1/status');
  await first.stop();

  await succeed('framework', 'set-id', frameworkId, ...flagsOf(store));
  const second = await serve(master, store);
  await expect.poll(() => second.get('/v1/recovery')).toMatchObject({ unknownTasks: { count: 20, paused: true } });
  expect(master.ledger.read().calls.KILL).toBe(0);
  await succeed('recovery', 'confirm', '--url', second.url);
  await expect.poll(() => liveTaskIds(master)).toEqual([]);
});

it('stops, and does not fight, when a copy of its data directory subscribes', async () => {
  const [master, store, copy] = [await startMaster(), await sqlite.newStore(), await sqlite.newStore()];
  const original = await serve(master, store);
  await run(master, original, service(3));
  cpSync(store.dataDir, copy.dataDir, { recursive: true });
  await serve(master, copy);
  expect(await original.ended).toMatchObject(failure(/Another scheduler subscribed/, 6));
  expect(master.ledger.read()).toMatchObject({ launches: 3, calls: { SUBSCRIBE: 2, KILL: 0 } });
});
