// Stores that release 0.1.0 wrote, set up afresh for each test.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { runSql } from './postgres.js';
import { temporaryDir } from './temporary.js';

const fixture = (name: string) => fileURLToPath(new URL(`fixtures/0.1.0/${name}`, import.meta.url));

export const RELEASED_BACKUPS = {
  SQLite: fixture('sqlite-backup.jsonl.gz'),
  PostgreSQL: fixture('postgres-backup.jsonl.gz'),
};

export function releasedDataDir() {
  const dataDir = temporaryDir();
  copyFileSync(fixture('paceline.db'), join(dataDir, 'paceline.db'));
  writeFileSync(join(dataDir, 'paceline.lock'), '');
  return dataDir;
}

/** Fills an empty database, and returns its URL. */
export async function releasedDatabase(url: string) {
  // Lines that start with a backslash are for psql.
  await runSql(url, readFileSync(fixture('postgres.sql'), 'utf8').replace(/^\\.*$/gm, ''));
  return url;
}

/** A backup's format, its records by type, and its tasks by run. It shares no code with the store. */
export function parseBackup(bytes: Buffer) {
  const [{ format }, ...lines] = gunzipSync(bytes)
    .toString()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const byType = {};
  for (const { type, record } of lines) if (record) (byType[type] ??= []).push(record);
  const { scheduler = [], version: versions = [], ...others } = byType;
  return {
    format,
    scheduler: scheduler[0],
    versions,
    others,
    tasks: lines
      .flatMap(({ tasks = [], status }) => tasks.map((task) => ({ ...task, status })))
      .sort((a, b) => a.run - b.run),
  };
}
