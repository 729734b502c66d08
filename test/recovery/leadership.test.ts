import { describe, expect, it } from 'vitest';
import { runSql } from '@paceline/testkit/postgres';
import { startRelay } from '@paceline/testkit/relay';
import { until } from '@paceline/test-programs';
import {
  expectEachRanOnce,
  liveTaskIds,
  LONG_LEASE,
  run,
  serve,
  service,
  startMaster,
  storm,
  succeed,
  untilBooks,
  untilReconciled,
  usePostgres,
} from './support.js';

const { isSkipped, newStore } = usePostgres();

const untilStandby = (scheduler, leader) =>
  scheduler.until(async () => {
    const { status, headers } = await scheduler.request('GET', '/v1/jobs');
    return status === 307 && headers.get('location') === `${leader.url}/v1/jobs`;
  });

/** The leader has the default lease, unless `options` say otherwise. */
async function startPair(master, options = {}) {
  const store = await newStore();
  const leader = await serve(master, store, options);
  const standby = await serve(master, store, { ...LONG_LEASE, waitUntilReady: false });
  await untilStandby(standby, leader);
  return { store, leader, standby };
}

describe.skipIf(isSkipped)('two schedulers on PostgreSQL', () => {
  it('a standby redirects clients and keeps away from Mesos; SIGTERM hands it the lease and the tasks', async () => {
    const master = await startMaster();
    const { leader, standby } = await startPair(master, LONG_LEASE);
    await run(master, leader, service(3));
    await succeed('scale', 'web', '5', '--wait', '--url', standby.url);
    expect((await standby.request('GET', '/healthz')).status).toBe(200);
    expect(await standby.request('GET', '/readyz')).toMatchObject({ status: 503, body: { role: 'standby' } });
    expect(master.ledger.read().calls.SUBSCRIBE).toBe(1);

    const tasks = liveTaskIds(master);
    expect(await leader.stop()).toMatchObject({ code: 0 });
    await standby.untilReady();
    await untilReconciled(standby);
    expect((await standby.get('/v1/jobs/web')).counts.running).toBe(5);
    expect(liveTaskIds(master)).toEqual(tasks);
  });

  it('a standby finishes the storm of a leader that was killed, without waiting for its lease', async () => {
    const [master, job] = [await startMaster({ agents: 64 }), storm(15_000)];
    const { leader, standby } = await startPair(master, LONG_LEASE);
    await leader.submit(job);
    await untilBooks(master, ({ launches }) => launches > 2000);
    await leader.stop('SIGKILL');
    expect(master.ledger.read().launches).toBeLessThan(job.instances);
    await expectEachRanOnce(master, standby, job);
  }, 180_000);

  it('a leader whose session is cut in a storm, unknown to it, is succeeded and does no harm', async () => {
    const [master, job] = [await startMaster({ agents: 64 }), storm(10_000)];
    const store = await newStore();
    const relay = await startRelay(store.store);
    const leader = await serve(master, { store: relay.url }, LONG_LEASE);
    const standby = await serve(master, store, { ...LONG_LEASE, waitUntilReady: false });
    await untilStandby(standby, leader);
    await leader.submit(job);
    await untilBooks(master, ({ launches }) => launches > 2000);

    relay.cut();
    await standby.untilReady();
    await leader.until(() => leader.logs('disconnected').length > 0);
    expect(leader.logs('term ended')).toEqual([]);
    const lateChange = leader.request('PUT', '/v1/jobs/late', service(1, { name: 'late' }));
    relay.mend();
    expect([307, 503]).toContain((await lateChange).status);
    await untilStandby(leader, standby);
    await expectEachRanOnce(master, standby, job);
    expect(await runSql(store.store, `SELECT FROM paceline.records WHERE kind = 'job'`)).toHaveLength(1);
    expect(master.ledger.read().calls).toMatchObject({ SUBSCRIBE: 2, KILL: 0 });
  }, 180_000);

  it('follower writes: a leader frozen past its lease in a storm neither writes nor calls when it thaws', async () => {
    const [master, job] = [await startMaster({ agents: 64 }), storm(20_000)];
    const { store, leader, standby } = await startPair(master);
    await leader.submit(job);
    await untilBooks(master, ({ launches }) => launches > 2000);
    leader.signal('SIGSTOP');
    // It waits in the frozen process's socket.
    const lateChange = leader.request('PUT', '/v1/jobs/late', service(1, { name: 'late' }));
    await standby.untilReady();
    const atTakeover = master.ledger.read();
    await untilBooks(master, ({ launches }) => launches > atTakeover.launches + 1000);

    leader.signal('SIGCONT');
    expect([307, 503]).toContain((await lateChange).status);
    await untilStandby(leader, standby);
    await expectEachRanOnce(master, standby, job);
    expect(await runSql(store.store, `SELECT FROM paceline.records WHERE kind = 'job'`)).toHaveLength(1);
    expect(standby.logs('disconnected')).toEqual([]);
    expect(master.ledger.read().calls).toMatchObject({ SUBSCRIBE: atTakeover.calls.SUBSCRIBE, KILL: 0 });
  }, 180_000);

  it('stale leader: A leads, B leads and launches, and A leads again with no kill and no duplicate', async () => {
    const master = await startMaster();
    const { leader: a, standby: b } = await startPair(master);
    await run(master, a, service(3));
    a.signal('SIGSTOP');
    await b.untilReady();
    await run(master, b, service(6));
    await run(master, b, service(2, { name: 'db' }));
    const tasks = liveTaskIds(master);
    a.signal('SIGCONT');
    await untilStandby(a, b);

    await b.stop();
    await a.untilReady();
    await untilReconciled(a);
    expect(await a.get('/v1/status')).toMatchObject({ jobs: 2, liveTasks: 8, pendingInstances: 0 });
    expect(await a.get('/v1/recovery')).toMatchObject({ unknownTasks: { count: 0 } });
    expect(liveTaskIds(master)).toEqual(tasks);
    expect(master.ledger.read()).toMatchObject({ launches: 8, calls: { KILL: 0 } });
  });
});

it.skipIf(isSkipped)(
  'a lone scheduler that keeps stalling past its lease takes it again, and repeats no work',
  async () => {
    const [master, job] = [await startMaster({ agents: 64 }), storm(15_000)];
    const { store } = await newStore();
    const scheduler = await serve(master, { store }, { args: ['--lease', '2s'] });
    const terms = () => scheduler.logs('leading').length;
    await scheduler.submit(job);
    for (let stall = 0; stall < 3; stall++) {
      const { launches: before } = master.ledger.read();
      await untilBooks(master, ({ launches }) => launches > before);
      const termsBefore = terms();
      scheduler.signal('SIGSTOP');
      await until(
        async () => (await runSql(store, 'SELECT FROM paceline.lease WHERE expires_at > now()')).length === 0,
      );
      scheduler.signal('SIGCONT');
      await scheduler.until(() => terms() > termsBefore);
    }
    await expectEachRanOnce(master, scheduler, job);
  },
  180_000,
);
