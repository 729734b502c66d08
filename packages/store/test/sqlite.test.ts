import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { temporaryDir } from '@paceline/testkit/temporary';
import { openStore } from '../src/index.js';
import { job, SAMPLE } from './records.js';
import { contentsOf, failureOf, lead, open, useSqlite } from './stores.js';

const { newLocation } = useSqlite();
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

it('fails a commit whose thread dies, and takes the next one', async () => {
  const location = await newLocation();
  const workerFile = join(temporaryDir(), 'dying-worker.mjs');
  const trap = `import { parentPort } from 'node:worker_threads';
    parentPort.on('message', (call) => JSON.stringify(call).includes('poison') && process.exit(1));`;
  const imports = [`data:text/javascript,${encodeURIComponent(trap)}`, location.workerFile];
  writeFileSync(workerFile, imports.map((source) => `import ${JSON.stringify(source)};`).join('\n'));
  const store = await lead({ ...location, workerFile }, [job(1)]);
  await expect(store.commit([job(2, { name: 'poison' })])).rejects.toMatchObject({ code: 'unavailable' });
  await store.commit([job(3)]);
  expect((await store.load()).jobs.map(({ id }) => id)).toEqual([1, 3]);
});
