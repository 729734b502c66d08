// The lease is a minute long, so whoever takes it here does so because the leader's connection ended.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { runSql } from '@paceline/testkit/postgres';
import { startRelay } from '@paceline/testkit/relay';
import { releasedDatabase } from '@paceline/testkit/release';
import { LeaderWatch } from '../src/postgres/leader-watch.js';
import { job } from './records.js';
import { lead, open, usePostgres } from './stores.js';

const { isSkipped, newLocation, server } = usePostgres();
const LOCKS = `pg_locks WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

const tryToLead = async (store) => (await store.acquireLease('http://standby')).leading;

async function standBy(location) {
  const standby = await open(location);
  expect(await tryToLead(standby)).toBe(false);
  return standby;
}

/** Two looks, with more than the grace between them. */
async function expectToWait(standby) {
  expect(await tryToLead(standby)).toBe(false);
  await sleep(250);
  expect(await tryToLead(standby)).toBe(false);
}

it.each([
  ['has been without its lock for the grace', ['a 1 locked', 'a 1', 'a 1', 'a 1'], true],
  ['has been without it for less', ['a 1 locked', 'a 1 locked', 'a 1', 'a 1'], false],
  ['has committed meanwhile', ['a 1 locked', 'a 1', 'a 2', 'a 2'], false],
  ['fell silent after a last commit', ['a 1 locked', 'a 1', 'a 2', 'a 2', 'a 2'], true],
  ['had its lock again meanwhile', ['a 1 locked', 'a 1', 'a 1 locked', 'a 1'], false],
  ['was never seen with a lock', ['a 1', 'a 1', 'a 1', 'a 1'], false],
  ['follows one that had a lock', ['a 1 locked', 'b 2', 'b 2', 'b 2'], false],
])('a leader that %s, seen every 100 ms as %j, counts as gone: %s', (_, looks, isGone) => {
  const watch = new LeaderWatch();
  const verdicts = looks.map((look, at) => {
    const [term, expiresAt, lock] = look.split(' ');
    return watch.isGone({ term, expiresAt, isConnected: lock !== undefined }, at * 100);
  });
  expect(verdicts).toEqual([...looks.slice(1).map(() => false), isGone]);
});

describe.skipIf(isSkipped)('a standby', () => {
  it('takes the lease of a leader whose connection has ended, which is then fenced', async () => {
    const location = await newLocation();
    const relay = await startRelay(location.postgresUrl);
    const old = await lead({ ...location, postgresUrl: relay.url }, [job(1)]);
    const standby = await standBy(location);
    await expectToWait(standby);
    relay.cut();
    await expect.poll(() => tryToLead(standby), { timeout: 20_000 }).toBe(true);
    relay.mend();
    await expect.poll(() => old.commit([job(2)]).catch(({ code }) => code)).toBe('lease-lost');
    expect((await standby.load()).jobs).toMatchObject([{ id: 1 }]);
  });

  it('waits for a leader whose backend was terminated, since that locks again by itself', async () => {
    const location = await newLocation();
    await lead(location);
    const standby = await standBy(location);
    for (let round = 0; round < 2; round++) {
      const [{ pid }] = await runSql(location.postgresUrl, `SELECT pid, pg_terminate_backend(pid) FROM ${LOCKS}`);
      await expect.poll(() => runSql(location.postgresUrl, `SELECT FROM ${LOCKS} AND pid <> ${pid}`)).toHaveLength(1);
    }
    await expectToWait(standby);
  });

  it('leaves the leader its whole lease after the server has restarted', async () => {
    const location = await newLocation();
    const leader = await lead(location);
    const standby = await standBy(location);
    await server().stop();
    onTestFinished(() => server().start());
    await server().start();
    await expectToWait(standby);
    await leader.commit([job(1)]);
  });

  it('waits for a leader of release 0.1.0, which holds no lock', async () => {
    const location = await newLocation();
    await releasedDatabase(location.postgresUrl);
    const take = `UPDATE paceline.lease SET term = 'first', holder = 'old', expires_at = now() + interval '1 min'`;
    await runSql(location.postgresUrl, take);
    await expectToWait(await standBy(location));
  });
});
