import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { temporaryDir } from '@paceline/test-programs';
import {
  batch,
  flagsOf,
  liveTaskIds,
  run,
  serve,
  service,
  sqlite,
  startMaster,
  succeed,
  untilBooks,
  usePostgres,
} from './support.js';

const postgres = usePostgres();

for (const [from, to] of [
  [sqlite, postgres],
  [postgres, sqlite],
]) {
  describe.skipIf(from.isSkipped || to.isSkipped)(`from ${from.name} to ${to.name}`, () => {
    it('a restored store waits, then adopts newer tasks while held, and acts only once confirmed', async () => {
      const [master, store, file] = [await startMaster(), await to.newStore(), join(temporaryDir(), 'backup')];
      const web = service(3, { ports: [{ name: 'http' }] });
      const taskOf = (instance) => liveTaskIds(master).find((id) => id.startsWith(`${instance}-`));
      const production = await serve(master, await from.newStore());
      await run(master, production, web);
      await run(master, production, batch(2));
      await succeed('backup', file, '--url', production.url);

      // The drill: production goes on, and does things that the backup knows nothing of.
      expect(await succeed('restore', file, ...flagsOf(store))).toContain('Restored 2 jobs and 5 tasks');
      const restored = await serve(master, store, { waitUntilReady: false });
      await expect.poll(() => restored.get('/v1/recovery')).toMatchObject({ restore: 'waiting' });
      expect((await restored.request('GET', '/readyz')).body.problem).toContain('paceline recovery subscribe');
      master.faults.endTask({ taskId: taskOf('web-0') });
      master.faults.endTask({ taskId: taskOf('work-0'), exitCode: 0 });
      await run(master, production, service(1, { name: 'newer' }));
      await untilBooks(master, (books) => books.tasksByState.TASK_RUNNING === 5 && books.unacknowledgedUpdates === 0);
      const { items: tasksBefore } = await production.get('/v1/jobs/web/tasks?ended=false&instance=0');
      expect(master.ledger.read().calls.SUBSCRIBE).toBe(1);

      // The disaster.
      await production.stop('SIGKILL');
      master.faults.endTask({ taskId: taskOf('web-1') });
      const { launches } = master.ledger.read();
      await succeed('recovery', 'subscribe', '--url', restored.url);
      await expect
        .poll(() => restored.get('/v1/recovery'))
        .toMatchObject({
          restore: 'held',
          unreconciled: 0,
          adopted: 1,
          unknownTasks: { count: 1, sample: [taskOf('newer-0')] },
          wouldChange: [{ job: 'web', launch: 1, kill: 0 }],
        });
      const { items: tasksAfter } = await restored.get('/v1/jobs/web/tasks?ended=false&instance=0');
      expect(tasksAfter).toMatchObject([{ taskId: taskOf('web-0'), ports: tasksBefore[0].ports }]);
      expect(master.ledger.read()).toMatchObject({ launches, calls: { KILL: 0 } });

      await expect.poll(() => restored.send('POST', '/v1/recovery/confirm')).not.toHaveProperty('restore');
      await restored.untilJob('web', ({ counts }) => counts.running === 3);
      await expect.poll(() => taskOf('newer-0')).toBeUndefined();
      expect(master.ledger.launchesByInstance('web')).toEqual([2, 2, 1]);
      expect(master.ledger.launchesByInstance('work')).toEqual([1, 1]);
      expect((await restored.get('/v1/jobs/work')).counts).toMatchObject({ succeeded: 1, running: 1 });
    }, 120_000);
  });
}
