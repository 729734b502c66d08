import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SchedulerClient } from '@paceline/mesos';
import { v1 } from '@paceline/mesos/codec';
import { describe, expect, it } from 'vitest';
import { parseBackup, RELEASED_BACKUPS, releasedDatabase, releasedDataDir } from '@paceline/testkit/release';
import { temporaryDir } from '@paceline/test-programs';
import {
  flagsOf,
  liveTaskIds,
  serve,
  sqlite,
  startMaster,
  succeed,
  untilBooks,
  untilReconciled,
  usePostgres,
} from './support.js';

const postgres = usePostgres();
const idOf = ({ job, instance, run }) => `${job}-${instance}-${run}`;

/** The cluster as the release left it. The seed gives the agents the ids that they had then. */
async function startMasterWith(frameworkId, tasks) {
  const master = await startMaster({ seed: 1 });
  const framework = { name: 'paceline', user: 'nobody', roles: ['*'], failoverTimeoutSeconds: 3600 };
  const client = new SchedulerClient({ master: master.url, framework });
  const waiting = new Set(tasks);
  const launchOn = ({ id, agent_id }) => {
    const own = [...waiting].filter((task) => task.agentId === agent_id.value && waiting.delete(task));
    const task_infos = own.map((task) => ({
      name: task.job,
      task_id: { value: idOf(task) },
      agent_id,
      resources: [{ name: 'cpus', type: 'SCALAR', scalar: { value: 0.1 } }],
      command: { value: 'sleep infinity' },
    }));
    const accept = { offer_ids: [id], operations: [{ type: 'LAUNCH', launch: { task_infos } }] };
    const call = v1.scheduler.Call.fromObject({ type: 'ACCEPT', framework_id: { value: frameworkId }, accept });
    if (own.length > 0) void client.send({ type: 'encoded', bytes: v1.scheduler.Call.encode(call).finish() });
  };
  client.subscribe(frameworkId, {
    onEvent(event) {
      if (event.type === 'offers') for (const { message } of event.offers) launchOn(message);
      if (event.type === 'update' && event.update.uuid) client.acknowledge(event.update, () => undefined);
    },
    onDisconnected: () => undefined,
    onAttemptFailed: () => undefined,
  });
  await untilBooks(master, (books) => books.tasksByState.TASK_RUNNING === tasks.length && !books.unacknowledgedUpdates);
  await client.close();
  return master;
}

for (const [{ name, isSkipped }, releasedStore] of [
  [sqlite, async () => ({ dataDir: releasedDataDir() })],
  [postgres, async () => ({ store: await releasedDatabase(await postgres.server().createDatabase()) })],
]) {
  describe.skipIf(isSkipped)(`${name} of release 0.1.0`, () => {
    const released = parseBackup(readFileSync(RELEASED_BACKUPS[name]));
    const { frameworkId } = released.scheduler;
    const live = released.tasks.filter(({ status }) => !status.ended);

    it('can be shown and backed up before the upgrade, which leaves it in its format', async () => {
      const [store, file] = [await releasedStore(), join(temporaryDir(), 'backup')];
      const shown = await succeed('framework', 'show', '--json', ...flagsOf(store));
      expect(JSON.parse(shown)).toEqual({ frameworkId, jobs: 5, liveTasks: 12 });
      await succeed('backup', file, ...flagsOf(store));
      expect(parseBackup(readFileSync(file))).toEqual({ ...released, format: 1 });
    });

    it('is upgraded with no task killed or launched, and its work goes on', async () => {
      const master = await startMasterWith(frameworkId, live);
      const scheduler = await serve(master, await releasedStore());
      await untilReconciled(scheduler);
      for (const [job, expected] of Object.entries({
        web: { status: 'running', version: 3, counts: { running: 4 } },
        db: { status: 'running', version: 2, counts: { running: 4 } },
        zeros: { status: 'running', version: 2, counts: { running: 2 } },
        finished: { status: 'failed', counts: { succeeded: 4, failed: 1 } },
        unfinished: { status: 'running', counts: { succeeded: 2, running: 2 } },
      })) {
        expect(await scheduler.get(`/v1/jobs/${job}`)).toMatchObject(expected);
      }
      expect(await scheduler.get('/v1/hosts/agent-3.localhost')).toMatchObject({ mode: 'draining' });

      // A launch that was asked for shows that others would have had their chance.
      await scheduler.send('POST', '/v1/jobs/db/scale', { instances: 5 });
      await scheduler.untilJob('db', ({ counts }) => counts.running === 5);
      expect(liveTaskIds(master).filter((id) => !id.startsWith('db-4-'))).toEqual(live.map(idOf).sort());
      expect(master.ledger.read()).toMatchObject({ launches: 13, calls: { KILL: 0 } });

      for (const task of live.filter(({ job }) => job === 'unfinished')) {
        master.faults.endTask({ taskId: idOf(task), exitCode: 0 });
      }
      await scheduler.untilJob('unfinished', ({ status }) => status === 'succeeded');
    });
  });
}
