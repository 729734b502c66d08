import { connect, createServer } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import pg from 'pg';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { listenOnLoopback } from '@paceline/testkit/network';
import { runSql } from '@paceline/testkit/postgres';
import { releasedDatabase } from '@paceline/testkit/release';
import { openStore } from '../src/index.js';
import { job, SAMPLE, version } from './records.js';
import { contentsOf, failureOf, lead, open, usePostgres } from './stores.js';

const { isSkipped, newLocation, server } = usePostgres();
const LEASE_LOST = { code: 'lease-lost' };
const jobIds = async (store) => (await store.load()).jobs.map(({ id }) => id);
const lapse = ({ postgresUrl }) => runSql(postgresUrl, 'UPDATE paceline.lease SET expires_at = now()');

async function untilWaiting({ postgresUrl }, purpose) {
  const sql = `SELECT FROM pg_stat_activity WHERE application_name = 'paceline ${purpose}' AND wait_event_type = 'Lock'`;
  await expect.poll(() => runSql(postgresUrl, sql)).toHaveLength(1);
}

/** Makes the next commit of a record wait in the server, until the returned function is called. */
async function blockCommits({ postgresUrl }) {
  const client = new pg.Client(postgresUrl);
  await client.connect();
  onTestFinished(() => client.end());
  await client.query('BEGIN; LOCK paceline.records IN EXCLUSIVE MODE');
  return () => client.query('ROLLBACK');
}

/** The same database, through a relay that may change what passes. */
async function relayed(location, { toServer = (bytes) => bytes, toClient = (bytes) => bytes }) {
  const url = new URL(location.postgresUrl);
  const port = Number(url.port);
  const relay = createServer((client) => {
    const upstream = connect(port, '127.0.0.1');
    for (const [from, to, change] of [
      [client, upstream, toServer],
      [upstream, client, toClient],
    ]) {
      from.on('data', (bytes) => to.write(change(bytes))).on('error', () => {});
      from.on('close', () => to.destroy());
    }
  });
  onTestFinished(() => void relay.close());
  url.port = new URL(await listenOnLoopback(relay)).port;
  return { ...location, postgresUrl: url.href };
}

describe.skipIf(isSkipped)('the lease', () => {
  it('goes to one of several that start at once, and the others learn its address', async () => {
    const location = await newLocation();
    const stores = await Promise.all([0, 1, 2, 3].map(() => open(location)));
    const answers = await Promise.all(stores.map((store, at) => store.acquireLease(`http://s${at}`)));
    const winner = answers.findIndex(({ leading }) => leading);
    const standby = { leading: false, leaderUrl: `http://s${winner}` };
    expect(answers).toEqual(stores.map((_, at) => (at === winner ? { leading: true, leaseMs: 60_000 } : standby)));
  });

  it('is free at once after a release', async () => {
    const location = await newLocation();
    await (await lead(location)).releaseLease();
    expect(await (await open(location)).acquireLease('http://next')).toMatchObject({ leading: true });
  });

  it('lapses by itself', async () => {
    const location = await newLocation();
    await (await lead({ ...location, leaseMs: 1000 })).close();
    const standby = await open(location);
    await expect.poll(() => standby.acquireLease('http://next')).toMatchObject({ leading: true });
  });

  it.each([
    ['a renewal', (store) => store.renewLease()],
    ['a commit', (store) => store.commit([job(1)])],
  ])('is extended by %s, if nobody took it meanwhile', async (_, extend) => {
    const location = await newLocation();
    const leader = await lead(location);
    await lapse(location);
    await extend(leader);
    expect(await (await open(location)).acquireLease('http://next')).toMatchObject({ leading: false });
  });

  it('fences the old leader, which can neither write, renew nor release', async () => {
    const location = await newLocation();
    const old = await lead(location, [job(1)]);
    await lapse(location);
    const next = await lead(location, [job(2)]);
    await expect(old.commit([job(3)])).rejects.toMatchObject(LEASE_LOST);
    await expect(old.renewLease()).rejects.toMatchObject(LEASE_LOST);
    await old.releaseLease();
    await next.renewLease();
    expect(await jobIds(next)).toEqual([1, 2]);
  });

  it('is renewed while a commit waits', async () => {
    const location = await newLocation();
    const leader = await lead(location);
    const unblock = await blockCommits(location);
    const commit = leader.commit([job(1)]);
    await untilWaiting(location, 'commits');
    await leader.renewLease();
    await unblock();
    await commit;
    expect(await jobIds(leader)).toEqual([1]);
  });

  it.each(['', '?application_name=ours'])(
    'is taken from a leader that froze in a commit, with URL%s',
    async (query) => {
      const direct = await newLocation();
      const location = { ...direct, postgresUrl: direct.postgresUrl + query };
      const SYNC = Buffer.from('S\0\0\0\x04');
      let isFrozen = false;
      const toServer = (bytes) => (isFrozen && bytes.subarray(-5).equals(SYNC) ? bytes.subarray(0, -5) : bytes);
      const old = await lead(await relayed(location, { toServer }), [job(1)]);
      await lapse(location);
      isFrozen = true;
      const commit = failureOf(old.commit([job(2)]));
      const frozen = `SELECT FROM pg_stat_activity WHERE wait_event = 'ClientRead' AND backend_xid IS NOT NULL`;
      await expect.poll(() => runSql(location.postgresUrl, frozen)).toHaveLength(1);
      const next = await lead({ ...location, leaseMs: 5000 });
      expect(await jobIds(next)).toEqual([1]);
      expect(await commit).toMatchObject({ code: 'unavailable' });
    },
  );

  it('does not change hands under a commit in flight', async () => {
    const location = await newLocation();
    const [old, next] = [await lead(location), await open(location)];
    await lapse(location);
    const unblock = await blockCommits(location);
    const commit = old.commit([job(1)]);
    await untilWaiting(location, 'commits');
    const takeover = next.acquireLease('http://next');
    await untilWaiting(location, 'lease');
    await unblock();
    await commit;
    expect(await takeover).toMatchObject({ leading: false });
  });
});

describe.skipIf(isSkipped)('the server', () => {
  it('may crash: commits fail as unavailable, and then carry on with nothing lost', async () => {
    const store = await lead(await newLocation(), SAMPLE);
    const before = await contentsOf(store);
    await server().stop();
    onTestFinished(() => server().start());
    await expect(store.commit([job(3)])).rejects.toMatchObject({ code: 'unavailable' });
    await server().start();
    expect(await contentsOf(store)).toEqual(before);
    await store.commit([job(3)]);
    expect(await jobIds(store)).toEqual([1, 2, 3]);
  });

  it('may hang: a commit is given up, and cannot land over a later one', async () => {
    const store = await lead({ ...(await newLocation()), leaseMs: 500 }, [job(1)]);
    server().pause();
    const error = await failureOf(store.commit([job(1, { version: 2 })])).finally(() => server().resume());
    expect(error).toMatchObject({ code: 'unavailable', message: expect.stringContaining('no answer') });
    await expect.poll(() => store.commit([job(1, { version: 3 })])).toBeUndefined();
    expect((await store.load()).jobs).toMatchObject([{ version: 3 }]);
  });

  const SMALL = [job(1)];
  const LARGE = [version(1, 1, { TEXT: 'x'.repeat(2_000_000) })];
  const FOUR_LEASES_MS = 240_000;
  const GIVEN_UP = expect.stringContaining('no answer within');

  it.each([
    ['a small commit waits for four leases', SMALL, FOUR_LEASES_MS - 1, 'landed'],
    ['a small commit waits no longer', SMALL, FOUR_LEASES_MS + 10, GIVEN_UP],
    ['a commit of 2 MB waits 2 s longer', LARGE, FOUR_LEASES_MS + 1990, 'landed'],
    ['a commit of 2 MB waits no longer than that', LARGE, FOUR_LEASES_MS + 2010, GIVEN_UP],
    ['the removal of a job waits for ten minutes', [{ type: 'remove-job', jobId: 1 }], 599_999, 'landed'],
  ])('may stall: %s', async (_, writes, stallMs, outcome) => {
    const store = await lead(await newLocation(), SMALL);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    server().pause();
    const commit = store.commit(writes).then(
      () => 'landed',
      (error) => error.message,
    );
    await nextTurn();
    vi.advanceTimersByTime(stallMs);
    vi.useRealTimers();
    server().resume();
    expect(await commit).toEqual(outcome);
  });

  it('is left untouched if it holds a newer format', async () => {
    const location = await newLocation();
    const standby = await open(location);
    await (await lead(location, SAMPLE)).releaseLease();
    await runSql(location.postgresUrl, 'UPDATE paceline.lease SET format = 99');
    const readLease = () => runSql(location.postgresUrl, 'SELECT xmin, * FROM paceline.lease');
    const before = await readLease();
    await expect(openStore(location)).rejects.toMatchObject({ code: 'newer-format' });
    await expect(standby.acquireLease('http://old')).rejects.toMatchObject({ code: 'newer-format' });
    expect(await readLease()).toEqual(before);
  });

  it('may be late, and then refuses a wrong login when it comes', async () => {
    const location = { ...(await newLocation()), mayBeLate: true };
    await server().stop();
    onTestFinished(() => server().start());
    await expect(openStore({ ...location, mayBeLate: false })).rejects.toMatchObject({ code: 'unavailable' });
    const store = await open(location);
    const wrong = await open({ ...location, postgresUrl: location.postgresUrl.replace('@', ':hunter2@') });
    await expect(store.acquireLease('http://leader')).rejects.toMatchObject({ code: 'unavailable' });
    await server().start();
    await expect(wrong.acquireLease('http://wrong')).rejects.toMatchObject({ code: 'bad-store' });
    expect(await store.acquireLease('http://leader')).toMatchObject({ leading: true });
  });

  it.each([
    ['a new store', async () => {}],
    ['a store of release 0.1.0', releasedDatabase],
  ])('may publish every table of %s', async (_, prepare) => {
    const location = await newLocation();
    await prepare(location.postgresUrl);
    await runSql(location.postgresUrl, 'CREATE PUBLICATION everything FOR ALL TABLES');
    expect(await jobIds(await lead(location, [job(1000)]))).toContain(1000);
    const withoutIdentity = `SELECT relname FROM pg_class WHERE relnamespace = 'paceline'::regnamespace AND relkind = 'r'
      AND relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)`;
    expect(await runSql(location.postgresUrl, withoutIdentity)).toEqual([]);
  });

  it('is refused if it is older than version 12', async () => {
    const location = await newLocation();
    const [{ server_version_num: real }] = await runSql(location.postgresUrl, 'SHOW server_version_num');
    const claiming = (version) =>
      relayed(location, {
        toClient: (bytes) => Buffer.from(bytes.toString('latin1').replace(real, version), 'latin1'),
      });
    await expect(openStore(await claiming('110022'))).rejects.toMatchObject({
      code: 'bad-store',
      message: expect.stringContaining('is version 11. Upgrade it to 12 or later.'),
    });
    expect(await jobIds(await open(await claiming('120000')))).toEqual([]);
  });

  it('needs no right but to own the database', async () => {
    const url = new URL((await newLocation()).postgresUrl);
    await runSql(url.href, `CREATE USER plain PASSWORD 'secret'`);
    await runSql(url.href, `CREATE DATABASE owned OWNER plain ENCODING 'UTF8' TEMPLATE template0`);
    const locationOf = (path) => ({ postgresUrl: `postgres://plain:secret@${url.host}${path}`, leaseMs: 60_000 });
    await (await lead(locationOf('/owned'), SAMPLE)).releaseLease();
    expect(await jobIds(await lead(locationOf('/owned')))).toEqual([1, 2]);
    await expect(lead(locationOf(url.pathname))).rejects.toThrow(/Let the user own the database/);
  });

  it('gets no tables from a store that never leads', async () => {
    const location = await newLocation();
    await contentsOf(await open(location));
    expect(await runSql(location.postgresUrl, `SELECT FROM pg_namespace WHERE nspname = 'paceline'`)).toEqual([]);
  });

  it('is named without the password when the URL is wrong', async () => {
    const url = new URL((await newLocation()).postgresUrl);
    for (const [postgresUrl, message] of [
      [`postgres://paceline:hunter2@${url.host}${url.pathname}`, /Check the user, password and database/],
      [`${url}_missing`, /does not exist/],
      [`${url}?sslmode=verify-full`, /does not support SSL/],
      [`postgres://paceline:hunter2/x@${url.host}/db`, /percent-encoded/],
      [`mysql://paceline:hunter2@${url.host}/db`, /Write postgres:/],
    ]) {
      const error = await failureOf(openStore({ postgresUrl, mayBeLate: true }));
      expect(error).toMatchObject({ code: 'bad-store', message: expect.stringMatching(message) });
      expect(error.message).not.toMatch(new RegExp(`hunter2|${process.env.PGPASSWORD}`));
    }
  });
});
