import { copyFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scheduler } from './records.js';
import { lead, open, runIn, usePostgres, useSqlite } from './stores.js';

const postgres = usePostgres();

async function openWith(location, isAsked) {
  const outcomes = [];
  const store = await open({ ...location, hold: { isAsked, onOutcome: (outcome) => outcomes.push(outcome) } });
  return { store, outcomes };
}

async function stop(store) {
  await store.releaseLease();
  await store.close();
}

/** A scheduler's life, in which an operator confirms any hold. Resolves with the hold that it found. */
async function serve(location, isAsked) {
  const { store } = await openWith(location, isAsked);
  expect(await store.acquireLease('http://a')).toMatchObject({ leading: true });
  const found = (await store.load()).scheduler?.restore;
  await store.commit([scheduler()]);
  await stop(store);
  return found;
}

/** The same contents in new files, as when a dump is loaded in place. */
async function replaceWithCopy(location) {
  if (location.postgresUrl) {
    const sql = 'CREATE TEMP TABLE dump AS TABLE records; TRUNCATE records; INSERT INTO records TABLE dump';
    return runIn(location, sql);
  }
  const file = join(location.dataDir, 'paceline.db');
  copyFileSync(file, `${file}.copy`);
  renameSync(`${file}.copy`, file);
}

for (const { name, isSkipped, newLocation } of [useSqlite(), postgres]) {
  describe.skipIf(isSkipped)(name, () => {
    it('is held once for each copy, and again after the flag was taken out', async () => {
      const location = await newLocation();
      expect(await serve(location, false)).toBeUndefined();
      expect(await serve(location, true)).toBe('waiting');
      expect(await serve(location, true)).toBeUndefined();
      await replaceWithCopy(location);
      expect(await serve(location, true)).toBe('waiting');
      expect(await serve(location, false)).toBeUndefined();
      expect(await serve(location, true)).toBe('waiting');
    });

    it('keeps the time of a backup that another process noted beside the leader', async () => {
      const location = await newLocation();
      const leader = await lead(location, [scheduler()]);
      expect(await leader.lastBackupAtMs()).toBeUndefined();
      await (await open({ ...location, readOnly: true })).noteBackup(1234);
      await leader.commit([scheduler({ lastRun: 9 })]);
      await stop(leader);
      expect(await (await lead(location)).lastBackupAtMs()).toBe(1234);
    });
  });
}

describe.skipIf(postgres.isSkipped)('a standby with the flag', () => {
  it('does not hold a store that is in use, at its takeover or at a later start', async () => {
    const location = await postgres.newLocation();
    const leader = await lead(location, [scheduler()]);
    const { store, outcomes } = await openWith(location, true);
    expect(await store.acquireLease('http://b')).toMatchObject({ leading: false });
    await stop(leader);
    expect(await store.acquireLease('http://b')).toMatchObject({ leading: true });
    expect([outcomes, (await store.load()).scheduler.restore]).toEqual([['in-use'], undefined]);
    await stop(store);
    expect(await serve(location, true)).toBeUndefined();
  });

  it("is not misled by the source's lease that came with a dump", async () => {
    const location = await postgres.newLocation();
    await serve(location, false);
    await runIn(location, `UPDATE lease SET term = 't', holder = 'h', expires_at = now() + interval '1 hour'`);
    const { store, outcomes } = await openWith(location, true);
    for (const url of ['http://b', 'http://b']) expect(await store.acquireLease(url)).toMatchObject({ leading: false });
    await runIn(location, 'UPDATE lease SET expires_at = now()');
    expect(await store.acquireLease('http://b')).toMatchObject({ leading: true, revision: undefined });
    expect([outcomes, (await store.load()).scheduler.restore]).toEqual([['held'], 'waiting']);
  });
});
