import { chmodSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StoreError } from '@paceline/engine';
import Sqlite from 'better-sqlite3';
import { sqliteError } from './thread.js';

export const DATABASE_FILE = 'paceline.db';
const LOCK_FILE = 'paceline.lock';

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
