// The lease is a minute long, so whoever takes it here does so because the leader's connection ended.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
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
  ['has been without its lock for the grace', ['a 1 locked', 'a 1', 'a 1', 'a 1'], 'gone'],
  ['has been without it for less', ['a 1 locked', 'a 1 locked', 'a 1', 'a 1'], 'silent'],
  ['has committed meanwhile', ['a 1 locked', 'a 1', 'a 2', 'a 2'], 'silent'],
  ['fell silent after a last commit', ['a 1 locked', 'a 1', 'a 2', 'a 2', 'a 2'], 'gone'],
  ['has its lock again', ['a 1 locked', 'a 1', 'a 1', 'a 2 locked'], 'active'],
  ['has its lock, and is slow to renew', Array(6).fill('a 1 locked'), 'silent'],
  ['was never seen with a lock', ['a 1', 'a 1', 'a 1', 'a 1'], 'active'],
  ['follows one that had a lock', ['a 1 locked', 'b 2', 'b 2', 'b 2'], 'active'],
])('a leader that %s, seen every 100 ms as %j, is %s', (_, looks, state) => {
  const watch = new LeaderWatch();
  const states = looks.map((look, at) => {
    const [term, expiresAt, lock] = look.split(' ');
    return watch.judge({ term, expiresAt, remainingMs: 1000, isConnected: lock !== undefined }, at * 100);
  });
  expect(states.pop()).toBe(state);
  expect(states).not.toContain('gone');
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

  it.each([
    ['the same revision as before, if nothing was committed', [], true],
    ['another revision after a commit', [job(2)], false],
  ])('that takes over from a silent leader is given %s', async (_, writes, isSame) => {
    const location = await newLocation();
    const [old, standby] = [await lead(location, [job(1)]), await open(location)];
    const look = () => standby.acquireLease('http://standby');
    expect((await look()).revision).toBeUndefined();
    // Half of the minute seems to pass.
    const now = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 30_000);
    const before = (await look().finally(() => now.mockRestore())).revision;
    expect(before).toBeDefined();
    if (writes.length > 0) await old.commit(writes);
    await runSql(location.postgresUrl, 'UPDATE paceline.lease SET expires_at = now()');
    const { leading, revision } = await look();
    expect([leading, revision === before]).toEqual([true, isSame]);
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
