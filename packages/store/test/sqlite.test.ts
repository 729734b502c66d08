import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { temporaryDir } from '@paceline/testkit/temporary';
import { openStore } from '../src/index.js';
import { job, SAMPLE } from './records.js';
import { contentsOf, failureOf, lead, open, useSqlite } from './stores.js';

const { newLocation } = useSqlite();
const THREAD_STOPPED = { code: 'unavailable', message: expect.stringContaining('its thread stopped') };
const fileOf = ({ dataDir }) => join(dataDir, 'paceline.db');

async function expectRefusedUntouched(location, code, message) {
  const before = readFileSync(fileOf(location));
  // Twice, since a refusal that kept the lock would turn into `in-use`.
  for (const readOnly of [false, false, true]) {
    const error = await failureOf(openStore({ ...location, readOnly }));
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  }
  expect(readFileSync(fileOf(location)).equals(before)).toBe(true);
}

/** A new location whose threads first run `code` for each call that names `word`. */
async function trappedLocation(word, code) {
  const location = await newLocation();
  const workerFile = join(temporaryDir(), 'trapped-worker.mjs');
  writeFileSync(
    workerFile,
    `import { existsSync } from 'node:fs';
     import answer from ${JSON.stringify(location.workerFile)};
     export default (call) => {
       if (JSON.stringify(call).includes('${word}')) { ${code} }
       return answer(call);
     };`,
  );
  return { ...location, workerFile };
}

it('lets only one store at a time into a data directory', async () => {
  const location = await newLocation();
  const first = await lead(location, SAMPLE);
  const error = await failureOf(openStore(location));
  expect(error).toMatchObject({ code: 'in-use', message: expect.stringContaining(location.dataDir) });
  await first.commit([job(3)]);
  await first.close();
  expect((await (await open(location)).load()).jobs).toHaveLength(3);
});

it('lets a reader in beside the scheduler, but not to lead', async () => {
  const location = await newLocation();
  const leader = await lead(location, SAMPLE);
  const reader = await open({ ...location, readOnly: true });
  expect(await contentsOf(reader)).toEqual(await contentsOf(leader));
  expect(await reader.acquireLease('http://reader')).toMatchObject({ leading: false });
});

it('creates nothing for a reader', async () => {
  const location = await newLocation();
  await expect(openStore({ ...location, readOnly: true })).rejects.toThrow(/There is no store in/);
  expect(existsSync(location.dataDir)).toBe(false);
});

it('keeps its files from other users', async () => {
  const location = await newLocation();
  await lead(location, SAMPLE);
  const modes = [location.dataDir, fileOf(location), `${fileOf(location)}-wal`].map(
    (path) => statSync(path).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o600, 0o600]);
});

it('refuses a newer format untouched', async () => {
  const location = await newLocation();
  await (await lead(location, SAMPLE)).close();
  new Sqlite(fileOf(location)).exec('PRAGMA user_version = 99').close();
  await expectRefusedUntouched(location, 'newer-format', /format 99.*newer Paceline/);
});

it("refuses another program's database untouched", async () => {
  const location = await newLocation();
  mkdirSync(location.dataDir);
  new Sqlite(fileOf(location)).exec('CREATE TABLE recipes (name TEXT)').close();
  await expectRefusedUntouched(location, 'bad-store', /another program/);
});

it('refuses a damaged file untouched, and names the remedy', async () => {
  const location = await newLocation();
  mkdirSync(location.dataDir);
  writeFileSync(fileOf(location), 'not a database'.repeat(100));
  await expectRefusedUntouched(location, 'bad-store', /damaged.*Restore a backup/);
});

it('says so when the data directory is a file', async () => {
  const dataDir = join(temporaryDir(), 'file');
  writeFileSync(dataDir, '');
  await expect(openStore({ ...(await newLocation()), dataDir })).rejects.toThrow(/Choose a writable directory/);
});

it.each([
  ['exits', 'process.exit(1)'],
  ['has an uncaught error', `return new Promise(() => setImmediate(() => { throw new Error('broken'); }))`],
])('fails a commit whose thread %s, and takes the next one', async (_, code) => {
  const store = await lead(await trappedLocation('poison', code), [job(1)]);
  await expect(store.commit([job(2, { name: 'poison' })])).rejects.toMatchObject(THREAD_STOPPED);
  await store.commit([job(3)]);
  expect((await store.load()).jobs.map(({ id }) => id)).toEqual([1, 3]);
});

it('fails each commit while no new thread can start, and carries on once one can', async () => {
  const location = await trappedLocation('poison', 'process.exit(1)');
  const store = await lead(location);
  const source = readFileSync(location.workerFile);
  rmSync(location.workerFile);
  for (const name of ['poison', 'second', 'third']) {
    await expect(store.commit([job(1, { name })])).rejects.toMatchObject(THREAD_STOPPED);
  }
  writeFileSync(location.workerFile, source);
  await store.commit([job(2)]);
  expect((await store.load()).jobs).toEqual([job(2).record]);
});

it('reads while a commit is held, and closes only after the commits behind it have landed in order', async () => {
  const release = join(temporaryDir(), 'release');
  const nap = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5)';
  const location = await trappedLocation('held', `while (!existsSync(${JSON.stringify(release)})) ${nap};`);
  const store = await lead(location);
  const landed = [];
  const names = ['held', 'second', 'third', 'last'];
  for (const name of names) void store.commit([job(1, { name })]).then(() => landed.push(name));
  const whileHeld = { jobs: (await store.load()).jobs, landed: [...landed] };
  const closed = store.close();
  writeFileSync(release, '');
  await closed;
  expect(whileHeld).toEqual({ jobs: [], landed: [] });
  expect(landed).toEqual(names);
  await expect(store.load()).rejects.toThrow('The store is closed.');
  expect((await (await open(location)).load()).jobs).toMatchObject([{ name: 'last' }]);
});
