import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StoreError } from '@paceline/engine';
import Sqlite from 'better-sqlite3';
import { damagedError } from '../database.js';
import { sqliteError } from './thread.js';

export const DATABASE_FILE = 'paceline.db';
export const LOCK_FILE = 'paceline.lock';
/** There from before the other files until the tables exist. It tells an interrupted first start from an emptied store. */
const NEW_MARK = 'paceline.new';

const PAGE_BYTES = 4096;
const START_OVER_HINT = 'To start again with no jobs, remove the whole directory.';

/** Whether a store was ever completed here, whatever has become of it since. */
export function wasUsed(dataDir: string): boolean {
  const has = (name: string): boolean => existsSync(join(dataDir, name));
  return [DATABASE_FILE, `${DATABASE_FILE}-wal`, `${DATABASE_FILE}-shm`, LOCK_FILE].some(has) && !has(NEW_MARK);
}

export function markUsed(dataDir: string): void {
  rmSync(join(dataDir, NEW_MARK), { force: true });
}

/** Comes before SQLite sees the file, since it takes an empty one for a new database and deletes its log. */
export function expectWholeFile(file: string): void {
  const bytes = statSync(file, { throwIfNoEntry: false })?.size;
  if (bytes === undefined) throw damagedError(file, 'it is missing from a directory that was in use', START_OVER_HINT);
  if (bytes === 0) throw emptiedError(file);
  // A page that a crash left half written is still in the log.
  const hasLog = Boolean(statSync(`${file}-wal`, { throwIfNoEntry: false })?.size);
  if (bytes < PAGE_BYTES || (bytes % PAGE_BYTES !== 0 && !hasLog)) throw damagedError(file, 'it has been cut short');
}

export function emptiedError(file: string): StoreError {
  return damagedError(file, 'it has been emptied', START_OVER_HINT);
}

/**
 * Prepares the directory, locks it, and returns a function that unlocks it. The lock is a transaction on an empty
 * database: Node has no file locks of its own, and the system drops SQLite's when the process dies. Being a file
 * apart, it keeps out no reader and outlives any worker.
 */
export function lockDataDir(dataDir: string): () => void {
  createPrivately(dataDir);
  const file = join(dataDir, LOCK_FILE);
  let lock: Sqlite.Database | undefined;
  try {
    lock = new Sqlite(file, { timeout: 0 });
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
    return () => lock?.close();
  } catch (error) {
    lock?.close();
    const failure = error as NodeJS.ErrnoException;
    if (failure.code !== 'SQLITE_BUSY') throw sqliteError(file, failure);
    throw new StoreError(
      'in-use',
      `Another Paceline process is using the data directory ${dataDir}. Stop it, or choose another with --data-dir.`,
    );
  }
}

/** Specs hold environment values. SQLite gives its log the mode of the database. */
function createPrivately(dataDir: string): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    // A directory that holds other things, such as /tmp, is not ours to close.
    if (readdirSync(dataDir).length === 0) chmodIfOwned(dataDir, 0o700);
    if (!wasUsed(dataDir)) writeFileSync(join(dataDir, NEW_MARK), '', { mode: 0o600 });
    for (const file of [join(dataDir, LOCK_FILE), join(dataDir, DATABASE_FILE)]) {
      // Opening and closing a file would drop this process's locks on it, so one that exists is left shut.
      if (existsSync(file)) chmodIfOwned(file, 0o600);
      else writeFileSync(file, '', { flag: 'a', mode: 0o600 });
    }
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw new StoreError(
      code === 'ENOSPC' ? 'unavailable' : 'bad-store',
      `Cannot use ${dataDir} as the data directory: ${message}. Choose a writable directory with --data-dir.`,
      { cause },
    );
  }
}

/** A container's volume is often writable but owned by another user. */
function chmodIfOwned(path: string, mode: number): void {
  try {
    chmodSync(path, mode);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPERM') throw error;
  }
}
