import { execFileSync } from 'node:child_process';
import pg from 'pg';
import { describe, expect, it, onTestFinished } from 'vitest';
import { runSql } from '@paceline/testkit/postgres';
import {
  agentWith,
  batch,
  expectEachRanOnce,
  liveTaskIds,
  LONG_LEASE,
  run,
  serve,
  service,
  sqlite,
  startMaster,
  storm,
  untilBooks,
  untilProblem,
  untilReconciled,
  usePostgres,
} from './support.js';

const postgres = usePostgres();

/** With a limit of 0 every write to a file fails, as on a full disk. Unlike a small mount, it needs no root. */
const limitFileSize = ({ pid }, bytes) => execFileSync('prlimit', ['--pid', String(pid), `--fsize=${bytes}:`]);

/** Until the returned function is called, each commit waits in the server. */
async function blockCommits({ store }) {
  const client = new pg.Client(store);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query('BEGIN; SELECT FROM paceline.last_commit FOR UPDATE');
  return () => client.query('ROLLBACK');
}

describe.skipIf(process.platform !== 'linux')('a full disk', () => {
  it('holds back acks, launches and changes, says why, and then carries on', async () => {
    const [master, job] = [
      await startMaster({ agents: 1, resources: agentWith(2) }),
      batch(4, { resources: { cpus: 1, mem: 1 } }),
    ];
    const scheduler = await serve(master, await sqlite.newStore());
    await scheduler.submit(job);
    await untilBooks(master, (books) => books.tasksByState.TASK_RUNNING === 2 && books.unacknowledgedUpdates === 0);
    const endAll = () => liveTaskIds(master).forEach((taskId) => master.faults.endTask({ taskId, exitCode: 0 }));

    limitFileSize(scheduler, 0);
    endAll();
    await untilProblem(scheduler, /free space/);
    const refused = await scheduler.request('PUT', '/v1/jobs/web', service(1));
    expect(refused).toMatchObject({ status: 503, body: { code: 'store-unavailable' } });
    await scheduler.until(async () => (await scheduler.metrics())['paceline_commits_total{result="failure"}'] >= 4);
    expect(master.ledger.read()).toMatchObject({ launches: 2, unacknowledgedUpdates: 2 });

    limitFileSize(scheduler, 'unlimited');
    await untilBooks(master, ({ tasksByState }) => tasksByState.TASK_RUNNING === 2);
    endAll();
    await expectEachRanOnce(master, scheduler, job);
  });

  it('pauses a storm, which then ends with each instance run once', async () => {
    const [master, job] = [await startMaster({ agents: 64 }), storm(15_000)];
    const scheduler = await serve(master, await sqlite.newStore());
    await scheduler.submit(job);
    await untilBooks(master, ({ launches }) => launches > 2000);
    limitFileSize(scheduler, 0);
    await untilProblem(scheduler, /free space/);
    limitFileSize(scheduler, 'unlimited');
    await expectEachRanOnce(master, scheduler, job);
  }, 180_000);
});

describe.skipIf(postgres.isSkipped)('PostgreSQL', () => {
  it('crashes in a storm and stays away past the lease: work pauses, and resumes by itself', async () => {
    const [master, job] = [await startMaster({ agents: 64 }), storm(15_000)];
    const scheduler = await serve(master, await postgres.newStore());
    await scheduler.submit(job);
    await untilBooks(master, ({ launches }) => launches > 2000);
    await postgres.server().stop();
    onTestFinished(() => postgres.server().start());

    await untilProblem(scheduler, /Cannot use PostgreSQL/);
    await scheduler.until(() => scheduler.logs('term ended').length > 0);
    expect((await scheduler.request('GET', '/healthz')).status).toBe(200);
    expect((await scheduler.request('PUT', '/v1/jobs/web', service(1))).status).toBe(503);
    expect(master.ledger.read().launches).toBeLessThan(job.instances);
    await postgres.server().start();
    await expectEachRanOnce(master, scheduler, job);
  }, 180_000);

  it('ambiguous write: a change that times out and then succeeds is harmless to repeat', async () => {
    const [master, store] = [await startMaster(), await postgres.newStore()];
    const first = await serve(master, store, LONG_LEASE);
    await run(master, first, service(2));
    const key = { 'idempotency-key': 'restart-1' };

    const unblock = await blockCommits(store);
    const timeout = new AbortController();
    const attempt = fetch(`${first.url}/v1/jobs/web/restart`, { method: 'POST', headers: key, signal: timeout.signal });
    const waiting = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
    await expect.poll(() => runSql(store.store, waiting)).toHaveLength(1);
    timeout.abort();
    await expect(attempt).rejects.toThrow(/aborted/);
    await unblock();
    await first.untilJob('web', ({ version }) => version === 2);
    await first.stop();

    const second = await serve(master, store, LONG_LEASE);
    const repeated = await second.request('POST', '/v1/jobs/web/restart', undefined, key);
    expect(repeated).toMatchObject({ status: 200, body: { version: 2 } });
    await second.untilJob('web', ({ rollout }) => rollout.state === 'done');
    expect(master.ledger.launchesByInstance('web')).toEqual([2, 2]);
  });

  it('reconciliation storm: 50,000 unchanged updates need no write, so a stuck store holds up nothing', async () => {
    const [master, store] = [await startMaster({ agents: 100 }), await postgres.newStore()];
    const scheduler = await serve(master, store, LONG_LEASE);
    await run(master, scheduler, service(50_000));
    // That the service has come up is stored a moment after its last task is ready.
    await scheduler.untilJob('web', ({ startup }) => !startup);
    const before = await scheduler.metrics();
    const growthOf = async (name) => (await scheduler.metrics())[name] - before[name];

    await blockCommits(store);
    master.faults.dropStream();
    await scheduler.until(async () => (await growthOf('paceline_updates_total{state="TASK_RUNNING"}')) >= 50_000);
    await untilReconciled(scheduler);
    // A read waits for every earlier write.
    expect((await scheduler.get('/v1/jobs/web')).counts.running).toBe(50_000);
    expect(await growthOf('paceline_commits_total{result="success"}')).toBe(0);
    await untilBooks(master, ({ outstandingOffers }) => outstandingOffers === 0);
  }, 180_000);
});
