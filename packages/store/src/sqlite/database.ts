import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { StoreError, type LeaseAnswer } from '@paceline/engine';
import type { Batch } from '../batch.js';
import {
  ANY_ROW_SQL,
  closedError,
  heldError,
  leaseLostError,
  newerFormatError,
  notEmptyError,
  olderFormatError,
  type Database,
  type Rows,
  type Snapshot,
  type Statement,
} from '../database.js';
import type { SqliteLocation } from '../types.js';
import { DATABASE_FILE, lockDataDir } from './data-dir.js';
import { MIGRATIONS } from './schema.js';
import { Thread } from './thread.js';

export async function openSqlite(location: SqliteLocation): Promise<Database> {
  const database = new SqliteDatabase(location);
  try {
    await database.prepare();
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}

/** Writes have one thread, reads another and each backup its own, so that no read holds up a commit. */
class SqliteDatabase implements Database {
  readonly #file: string;
  readonly #workerFile: string | URL;
  readonly #unlock: (() => void) | undefined;
  readonly #writer: Thread;
  readonly #reader: Thread;
  readonly #snapshots = new Set<Thread>();
  #role: 'idle' | 'leading' | 'restoring' | 'read-only' | 'closed';

  constructor({ dataDir, workerFile, readOnly = false, mustExist = false }: SqliteLocation) {
    this.#file = join(resolve(dataDir), DATABASE_FILE);
    if ((readOnly || mustExist) && !existsSync(this.#file)) {
      throw new StoreError('bad-store', `There is no store in ${dataDir}. Check --data-dir.`);
    }
    this.#workerFile = workerFile;
    this.#role = readOnly ? 'read-only' : 'idle';
    this.#unlock = readOnly ? undefined : lockDataDir(resolve(dataDir));
    this.#writer = new Thread(workerFile, { file: this.#file, readOnly });
    this.#reader = readOnly ? this.#writer : new Thread(workerFile, { file: this.#file, readOnly: true });
  }

  /** The directory's lock already makes this process the only writer, so it migrates at once. */
  async prepare(): Promise<void> {
    const format = await this.#writer.call('format');
    if (format === undefined) {
      throw new StoreError('bad-store', `${this.#file} belongs to another program. Choose another --data-dir.`);
    }
    if (format > MIGRATIONS.length) throw newerFormatError(this.#file, format, MIGRATIONS.length);
    if (this.#role !== 'read-only') await this.#writer.call('migrate', format);
    else if (format < MIGRATIONS.length) throw olderFormatError(this.#file);
  }

  async acquireLease(): Promise<LeaseAnswer> {
    // Waits for a commit of the term before, which would otherwise land after the new term has loaded.
    await this.#writer.call('format');
    if (this.#role !== 'idle' && this.#role !== 'leading') return { leading: false, leaderUrl: undefined };
    this.#role = 'leading';
    return { leading: true, leaseMs: Infinity };
  }

  renewLease(): Promise<void> {
    return this.#role === 'leading' ? Promise.resolve() : Promise.reject(leaseLostError());
  }

  releaseLease(): Promise<void> {
    if (this.#role === 'leading') this.#role = 'idle';
    return Promise.resolve();
  }

  write(batch: Batch): Promise<void> {
    return this.#role === 'leading' ? this.#writer.call('write', batch) : Promise.reject(leaseLostError());
  }

  read(statements: readonly Statement[]): Promise<Rows[]> {
    return this.#reader.call('read', statements);
  }

  async snapshot(): Promise<Snapshot> {
    if (this.#role === 'closed') throw closedError();
    const thread = new Thread(this.#workerFile, { file: this.#file, readOnly: true });
    const close = (): Promise<void> => thread.close().finally(() => this.#snapshots.delete(thread));
    this.#snapshots.add(thread);
    try {
      await thread.call('begin', 'read');
    } catch (error) {
      await close();
      throw error;
    }
    const read = (statements: readonly Statement[]): Promise<Rows[]> =>
      thread.deaths === 0
        ? thread.call('read', statements)
        : Promise.reject(new StoreError('unavailable', 'The snapshot was lost with its thread. Try again.'));
    return { read, close };
  }

  async fill(batches: AsyncIterable<Batch>): Promise<void> {
    if (this.#role === 'closed') throw closedError();
    if (this.#role !== 'idle') throw heldError(this.#file);
    this.#role = 'restoring';
    try {
      await this.#writer.call('begin', 'write');
      const [rows] = await this.#writer.call('read', [{ sql: ANY_ROW_SQL }]);
      if (rows?.length !== 0) throw notEmptyError(this.#file);
      for await (const batch of batches) await this.#writer.call('apply', batch);
      await this.#writer.call('commit');
    } finally {
      await this.#writer.call('rollback').catch(() => undefined);
      this.#endRestore();
    }
  }

  #endRestore(): void {
    if (this.#role === 'restoring') this.#role = 'idle';
  }

  sizeBytes(): Promise<number> {
    const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    return Promise.resolve(sizeOf(this.#file) + sizeOf(`${this.#file}-wal`));
  }

  async close(): Promise<void> {
    this.#role = 'closed';
    await Promise.all([this.#reader, ...this.#snapshots].map((thread) => thread.close()));
    // The last connection to close folds the log into the database, which only the writer can do.
    await this.#writer.close();
    this.#unlock?.();
  }
}
