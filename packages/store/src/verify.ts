// Proves a backup by doing what a restore and the next start would do, in a store that is then thrown away.
import type { Readable } from 'node:stream';
import { DEFAULT_ENGINE_SETTINGS, StoreError } from '@paceline/engine';
import { Planner, runSlices } from '@paceline/planner';
import { loadState } from './load.js';
import { restoreBackup, type BackupHeader } from './restore.js';
import { SqliteDatabase } from './sqlite/database.js';
import type { BackupCounts, SqliteLocation } from './types.js';

export interface VerifiedBackup extends BackupCounts, BackupHeader {
  readonly frameworkId: string | undefined;
  readonly liveTasks: number;
}

/** `scratch` is an empty directory, which the caller removes. */
export async function verifyBackup(backup: Readable, scratch: SqliteLocation): Promise<VerifiedBackup> {
  // Listened to from the start, since the stream may fail while the store is being made.
  backup.on('error', () => undefined);
  const database = new SqliteDatabase(scratch);
  try {
    await database.prepare();
    let header: BackupHeader = { format: 0, createdAtMs: 0 };
    const counts = await restoreBackup(database, backup, (found) => (header = found));
    const stored = await loadState(database);
    runSlices(Planner.load(stored, DEFAULT_ENGINE_SETTINGS, Date.now()), Infinity);
    return { ...header, ...counts, frameworkId: stored.scheduler?.frameworkId, liveTasks: stored.tasks.length };
  } catch (cause) {
    if (cause instanceof StoreError) throw cause;
    const problem = `The backup is whole, but a scheduler could not start on it: ${(cause as Error).message}`;
    throw new StoreError('bad-backup', problem, { cause });
  } finally {
    await database.close();
  }
}
