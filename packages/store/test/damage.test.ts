import {
  copyFileSync,
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import Sqlite from 'better-sqlite3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { runSql } from '@paceline/testkit/postgres';
import { zeroPage } from '@paceline/testkit/sqlite-damage';
import { temporaryDir } from '@paceline/testkit/temporary';
import { SqliteDatabase } from '../src/sqlite/database.js';
import { audit, job, launches, RUNNING, runsFrom, SAMPLE, succeeded } from './records.js';
import { lead, open, usePostgres, useSqlite } from './stores.js';

const [sqlite, postgres] = [useSqlite(), usePostgres()];
const fileOf = ({ dataDir }) => join(dataDir, 'paceline.db');

/** Each task is a launch of its own, so that the tables fill many pages. */
const singles = (offset, count, status) => runsFrom(offset, count).map((run) => launches([run], {}, status));
const LONG = [...SAMPLE, ...singles(1000, 2000, succeeded()), ...singles(3000, 10, RUNNING)];

async function closedStore(writes = SAMPLE) {
  const location = await sqlite.newLocation();
  await (await lead(location, writes)).close();
  return location;
}

/** Restores a backup of the store, and checks that only history is missing. Returns how many tasks are. */
async function lossInBackupOf(store) {
  const target = await open(await sqlite.newLocation());
  const counts = await target.restore(store.backup());
  expect(counts).toMatchObject({ jobs: 2, historyDamaged: true });
  expect({ ...(await target.load()), scheduler: undefined }).toEqual({ ...(await store.load()), scheduler: undefined });
  expect(store.problem).toMatch(/is damaged/);
  return 2210 - counts.tasks;
}

describe('a SQLite file', () => {
  it.each([
    ['emptied', (file) => truncateSync(file, 0)],
    ['cut to a byte', (file) => truncateSync(file, 1)],
    ['cut to a page', (file) => truncateSync(file, 4096)],
    ['cut by a few bytes', (file) => truncateSync(file, statSync(file).size - 10)],
    ['removed', (file) => rmSync(file)],
    [
      'replaced by a blank database',
      (file) => (rmSync(file), new Sqlite(file).exec('PRAGMA user_version = 1').close()),
    ],
    ['stripped of a table', (file) => new Sqlite(file).exec('DROP TABLE records').close()],
  ])('is damaged if it was %s', async (_, damage) => {
    const location = await closedStore();
    damage(fileOf(location));
    for (const readOnly of [true, false, false]) {
      await expect(open({ ...location, readOnly })).rejects.toThrow(/paceline\.db is damaged.*Restore a backup/);
    }
  });

  it('keeps its log when it was emptied after a crash', async () => {
    const location = await sqlite.newLocation();
    await lead(location, SAMPLE);
    const copy = { ...location, dataDir: temporaryDir() };
    cpSync(location.dataDir, copy.dataDir, { recursive: true });
    truncateSync(fileOf(copy), 0);
    await expect(open(copy)).rejects.toThrow(/damaged/);
    expect(statSync(`${fileOf(copy)}-wal`).size).toBeGreaterThan(0);
  });

  it('is not damaged if its first start was interrupted', async () => {
    const location = await sqlite.newLocation();
    await expect(open({ ...location, workerFile: join(temporaryDir(), 'missing.js') })).rejects.toThrow(/thread/);
    await (await lead(location, SAMPLE)).close();
    expect(readdirSync(location.dataDir)).toEqual(['paceline.db', 'paceline.lock']);
  });

  it.each([
    ['its directory is removed', ({ dataDir }) => rmSync(dataDir, { recursive: true })],
    ['its directory is moved', ({ dataDir }) => renameSync(dataDir, `${dataDir}.old`)],
    ['it is removed', (location) => rmSync(fileOf(location))],
    ['its log is removed', (location) => rmSync(`${fileOf(location)}-wal`)],
    ['its log is emptied', (location) => truncateSync(`${fileOf(location)}-wal`)],
    ['its lock is removed', ({ dataDir }) => rmSync(join(dataDir, 'paceline.lock'))],
    ['it is emptied', (location) => truncateSync(fileOf(location))],
    ['another is moved into its place', (location, other) => renameSync(other, fileOf(location))],
    ['another is copied over it', (location, other) => copyFileSync(other, fileOf(location))],
  ])('is found out while idle, and takes no commit, once %s', async (_, damage) => {
    const [location, other] = await Promise.all([closedStore(), closedStore([job(7)])]);
    const store = await lead(location, [job(3)]);
    const told = [];
    store.watch((problem) => told.push(problem));
    await expect.poll(() => store.problem).toBeUndefined();
    damage(location, fileOf(other));
    const reason = /paceline\.\S+ was (removed|replaced|overwritten or cut) while in use/;
    await expect.poll(() => told).toEqual([expect.stringMatching(reason)]);
    expect(store.problem).toBe(told[0]);
    await expect(store.commit([job(4)])).rejects.toMatchObject({ code: 'bad-store', message: told[0] });
  });

  it('takes no harm from new times on its files, but notices an older copy of the same size', async () => {
    const location = await closedStore([job(1)]);
    const older = readFileSync(fileOf(location));
    await (await lead(location, [job(1, { version: 2 })])).close();
    const store = await lead(location, [job(2)]);
    for (const name of readdirSync(location.dataDir)) utimesSync(join(location.dataDir, name), 1000, 1000);
    await store.commit([job(3)]);
    expect(statSync(fileOf(location)).size).toBe(older.length);
    writeFileSync(fileOf(location), older);
    await expect(store.commit([job(4)])).rejects.toThrow(/was overwritten or cut/);
  });

  it('does not back up another store that has taken its place', async () => {
    const [location, other] = await Promise.all([closedStore(), closedStore([job(7)])]);
    const store = await lead(location);
    renameSync(fileOf(other), fileOf(location));
    await expect(buffer(store.backup())).rejects.toThrow(/was replaced while in use/);
  });

  it.each(['PASSIVE', 'TRUNCATE'])('carries on after a %s checkpoint by another program', async (mode) => {
    const location = await sqlite.newLocation();
    const store = await lead(location, SAMPLE);
    new Sqlite(fileOf(location)).exec(`PRAGMA wal_checkpoint(${mode})`).close();
    await store.commit([job(3)]);
    expect((await store.load()).jobs).toHaveLength(3);
  });

  it.each(['history', 'launches'])('with a page of %s zeroed, is backed up but for that page', async (table) => {
    const location = await closedStore(LONG);
    const { lostRows } = zeroPage(fileOf(location), table, 0.5);
    const lostTasks = await lossInBackupOf(await open({ ...location, readOnly: true }));
    // Reading the launch on either side of the page may look into it.
    expect([lostRows, lostRows + 1, lostRows + 2]).toContain(lostTasks);
  });

  it('with a page of the log zeroed, is backed up but for that page', async () => {
    const location = await closedStore([...LONG, ...Array.from({ length: 2500 }, (_, offset) => audit(offset))]);
    const { lostRows } = zeroPage(fileOf(location), 'log', 0.5);
    const target = await open(await sqlite.newLocation());
    const counts = await target.restore((await open({ ...location, readOnly: true })).backup());
    expect(counts).toEqual({ jobs: 2, tasks: 2210, historyDamaged: true });
    const lostEntries = 2500 - (await target.listLog({ kind: 'audit', limit: 2500 })).length;
    expect([lostRows, lostRows + 1, lostRows + 2]).toContain(lostEntries);
  });

  it.each(['history', 'history_by_age', 'launches_by_job'])('is found to have a page of %s zeroed', async (table) => {
    const location = await closedStore(LONG);
    zeroPage(fileOf(location), table, 0.5);
    const store = await lead(location);
    store.watch(() => undefined);
    expect(store.problem).toBe('Checking the store.');
    await expect.poll(() => store.problem).toMatch(/paceline\.db is damaged.*a backup taken now/);
  });

  it('is read from the disk again at each check of its pages', async () => {
    const location = await closedStore();
    const database = new SqliteDatabase(location);
    onTestFinished(() => database.close());
    await database.prepare();
    const [, checkPages] = database.checks;
    await checkPages();
    zeroPage(fileOf(location), 'history');
    await expect(checkPages()).rejects.toThrow(/is damaged/);
  });

  it.each(['live', 'launches', 'records'])('gives no backup that lacks the live part of %s', async (table) => {
    const location = await closedStore(LONG);
    zeroPage(fileOf(location), table);
    const backUp = async () => buffer((await open({ ...location, readOnly: true })).backup());
    await expect(backUp()).rejects.toThrow(/is damaged/);
  });
});

describe.skipIf(postgres.isSkipped)('a PostgreSQL database', () => {
  it.each([
    ['emptied', 'TRUNCATE paceline.lease, paceline.records, paceline.launches, paceline.live'],
    ['dropped while in use', 'DROP SCHEMA paceline CASCADE'],
  ])('is damaged if its tables were %s', async (_, sql) => {
    const location = await postgres.newLocation();
    const store = await lead(location, SAMPLE);
    await runSql(location.postgresUrl, sql);
    await expect(store.acquireLease('http://leader')).rejects.toThrow(/is damaged.*Restore a backup/);
  });

  it('with a page of history overwritten, is backed up but for that page', async () => {
    const location = await postgres.newLocation();
    const store = await lead(location, LONG);
    const [{ file }] = await runSql(
      location.postgresUrl,
      `SELECT current_setting('data_directory') || '/' || pg_relation_filepath('paceline.history') AS file`,
    );
    await runSql(location.postgresUrl, 'CHECKPOINT');
    await postgres.server().stop();
    writeFileSync(file, Buffer.alloc(8192, 0xff), { flag: 'r+' });
    await postgres.server().start();
    expect(await lossInBackupOf(store)).toBeLessThan(200);
  });
});
