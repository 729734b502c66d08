// When the store was last backed up. Whoever takes a backup notes it, without the lease and beside any scheduler.
import { randomUUID } from 'node:crypto';
import { open, readFile, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { DEFAULT_ENGINE_SETTINGS, StoreError } from '@paceline/engine';
import type { Reader } from './database.js';
import { noteRow, readNote } from './notes.js';
import { readLease } from './postgres/lease.js';
import { serverAt } from './postgres/server.js';
import { Session } from './postgres/session.js';
import type { StoreLocation } from './types.js';

export interface BackupTime {
  read(): Promise<number | undefined>;
  write(atMs: number): Promise<void>;
}

/** Release 0.1.0 may be running on a store of format 1, and knows no notes. */
const FIRST_FORMAT_WITH_NOTES = 2;
const WRITE_TIMEOUT_MS = 10_000;

export function backupTimeOf(location: StoreLocation, reader: Reader): BackupTime {
  return 'postgresUrl' in location
    ? inPostgres(location.postgresUrl, reader)
    : inFile(join(resolve(location.dataDir), 'paceline.last-backup'));
}

function inPostgres(url: string, reader: Reader): BackupTime {
  return {
    read: async () => (await readNote(reader, 'backup'))?.atMs,
    async write(atMs) {
      const server = serverAt(url, DEFAULT_ENGINE_SETTINGS.leaseMs);
      const session = new Session(server, { purpose: 'backup', timeoutMs: WRITE_TIMEOUT_MS });
      const sql = `INSERT INTO records VALUES ($1, $2, $3, $4)
        ON CONFLICT (job_id, kind, key) DO UPDATE SET body = excluded.body`;
      const writing = session.use(async (run) => {
        if ((await readLease(run, server)).format < FIRST_FORMAT_WITH_NOTES) return;
        await run({ sql, params: noteRow('backup', { atMs }) });
      });
      await writing.finally(() => session.close());
    },
  };
}

/**
 * Only the process that has locked a data directory may write to its database. The file is replaced by a plain rename,
 * since root may take the backup and must not follow a link that the directory's owner has put there.
 */
function inFile(file: string): BackupTime {
  return {
    async read() {
      const atMs = Date.parse((await readFile(file, 'utf8').catch(() => '')).trim());
      return Number.isNaN(atMs) ? undefined : atMs;
    },
    async write(atMs) {
      const partial = `${file}.${randomUUID()}`;
      try {
        await writeReadable(partial, `${new Date(atMs).toISOString()}\n`);
        await rename(partial, file);
      } catch (cause) {
        await rm(partial, { force: true }).catch(() => undefined);
        throw new StoreError('unavailable', `Cannot write ${file}: ${(cause as Error).message}.`, { cause });
      }
    },
  };
}

/** Root may take the backup, with any umask, and the scheduler's user must read the file. */
async function writeReadable(file: string, text: string): Promise<void> {
  const handle = await open(file, 'wx');
  try {
    await handle.chmod(0o644);
    await handle.writeFile(text);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
