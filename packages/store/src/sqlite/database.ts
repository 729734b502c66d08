import { statSync } from 'node:fs';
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
  type Check,
  type Database,
  type Rows,
  type Snapshot,
  type Statement,
} from '../database.js';
import type { RecordRow } from '../record-rows.js';
import type { SqliteLocation } from '../types.js';
import { upgradedVersionRows } from '../upgrade.js';
import { DATABASE_FILE, emptiedError, expectWholeFile, LOCK_FILE, lockDataDir, markUsed, wasUsed } from './data-dir.js';
import { MIGRATIONS } from './schema.js';
import { Thread } from './thread.js';

const FILE_CHECK_INTERVAL_MS = 500;
const PAGE_CHECK_INTERVAL_MS = 10_000;
/** A large store is read less often, so that checking it takes no more than this share of one core. */
const PAGE_CHECK_SHARE = 0.01;

/** Writes, reads, the check of the pages and each backup have a thread of their own, so that none holds up another. */
export class SqliteDatabase implements Database {
  readonly place: string;
  readonly checks: readonly Check[] = [() => this.#checkFiles(), () => this.#checkPages()];
  readonly lease: Database['lease'] = {
    acquire: () => this.#acquireLease(),
    renew: () => (this.#role === 'leading' ? Promise.resolve() : Promise.reject(leaseLostError())),
    release: () => {
      if (this.#role === 'leading') this.#role = 'idle';
      return Promise.resolve();
    },
  };
  readonly #dataDir: string;
  readonly #workerFile: string | URL;
  readonly #unlock: (() => void) | undefined;
  readonly #writer: Thread;
  readonly #reader: Thread;
  readonly #checker: Thread;
  readonly #snapshots = new Set<Thread>();
  #role: 'idle' | 'leading' | 'restoring' | 'read-only' | 'closed';

  constructor({ dataDir, workerFile, readOnly = false, mustExist = false }: SqliteLocation) {
    this.#dataDir = resolve(dataDir);
    const file = (this.place = join(this.#dataDir, DATABASE_FILE));
    if (wasUsed(this.#dataDir)) expectWholeFile(file);
    else if (readOnly || mustExist)
      throw new StoreError('bad-store', `There is no store in ${dataDir}. Check --data-dir.`);
    this.#workerFile = workerFile;
    this.#role = readOnly ? 'read-only' : 'idle';
    this.#unlock = readOnly ? undefined : lockDataDir(this.#dataDir);
    this.#writer = new Thread(workerFile, { file, lockFile: readOnly ? undefined : join(this.#dataDir, LOCK_FILE) });
    this.#reader = readOnly ? this.#writer : new Thread(workerFile, { file });
    this.#checker = new Thread(workerFile, { file });
  }

  /** Makes the tables of a new store. An older one stays as it is until there is something to write. */
  async prepare(): Promise<void> {
    const format = await this.#readFormat(this.#writer);
    if (format === 0 && wasUsed(this.#dataDir)) throw emptiedError(this.place);
    if (this.#role === 'read-only') return;
    await this.#writer.call('useLog');
    if (format === 0) await this.#writer.call('migrate', { from: 0, versions: [] });
    markUsed(this.#dataDir);
  }

  format(): Promise<number> {
    return this.#readFormat(this.#reader);
  }

  async #readFormat(thread: Thread): Promise<number> {
    const format = await thread.call('format');
    if (format === undefined) {
      throw new StoreError('bad-store', `${this.place} belongs to another program. Choose another --data-dir.`);
    }
    if (format > MIGRATIONS.length) throw newerFormatError(this.place, format, MIGRATIONS.length);
    return format;
  }

  /** The directory's lock makes this process the only writer, so nothing changes between the reads and the write. */
  async #migrate(): Promise<void> {
    const from = await this.#readFormat(this.#writer);
    if (from === MIGRATIONS.length) return;
    const versions: RecordRow[] = [];
    for await (const page of upgradedVersionRows(this, from)) versions.push(...page);
    await this.#writer.call('migrate', { from, versions });
  }

  async #acquireLease(): Promise<LeaseAnswer> {
    // This also waits for a commit of the term before, which would otherwise land after the new term has loaded.
    if (this.#role !== 'read-only' && this.#role !== 'restoring') await this.#migrate();
    if (this.#role !== 'idle' && this.#role !== 'leading') return { leading: false, leaderUrl: undefined };
    this.#role = 'leading';
    return { leading: true, leaseMs: Infinity };
  }

  write(batch: Batch): Promise<void> {
    return this.#role === 'leading' ? this.#writer.call('write', batch) : Promise.reject(leaseLostError());
  }

  read(statements: readonly Statement[]): Promise<Rows[]> {
    return this.#reader.call('read', statements);
  }

  async snapshot(): Promise<Snapshot> {
    await this.#expectSameFile();
    if (this.#role === 'closed') throw closedError();
    const thread = new Thread(this.#workerFile, { file: this.place });
    this.#snapshots.add(thread);
    const close = (): Promise<void> => thread.close().finally(() => this.#snapshots.delete(thread));
    const read = (statements: readonly Statement[]): Promise<Rows[]> =>
      thread.deaths === 0
        ? thread.call('read', statements)
        : Promise.reject(new StoreError('unavailable', 'The snapshot was lost with its thread. Try again.'));
    try {
      await thread.call('begin', 'read');
      return { format: await this.#readFormat(thread), read, close };
    } catch (error) {
      await close();
      throw error;
    }
  }

  /** A new connection opens the file by its path, which must still lead to this store. */
  #expectSameFile(): Promise<void> {
    return this.#writer.call('expectFilesInPlace');
  }

  async #checkFiles(): Promise<number> {
    await this.#writer.call('expectFilesUntouched');
    return FILE_CHECK_INTERVAL_MS;
  }

  /** Each check has a new connection, which has no cached pages. The thread stays, since it is costly to start. */
  async #checkPages(): Promise<number> {
    await this.#expectSameFile();
    try {
      await this.#readFormat(this.#checker);
      const startedAtMs = performance.now();
      await this.#checker.call('checkPages');
      return Math.max(PAGE_CHECK_INTERVAL_MS, (performance.now() - startedAtMs) / PAGE_CHECK_SHARE);
    } finally {
      await this.#checker.call('close');
    }
  }

  async fill(batches: AsyncIterable<Batch>): Promise<void> {
    if (this.#role === 'closed') throw closedError();
    if (this.#role !== 'idle') throw heldError(this.place);
    this.#role = 'restoring';
    try {
      const [rows] = await this.#writer.call('read', [{ sql: ANY_ROW_SQL }]);
      if (rows?.length !== 0) throw notEmptyError(this.place);
      await this.#migrate();
      await this.#writer.call('begin', 'write');
      try {
        for await (const batch of batches) await this.#writer.call('apply', batch);
        await this.#writer.call('commit');
      } finally {
        await this.#writer.call('endWrite');
      }
    } finally {
      this.#endRestore();
    }
  }

  #endRestore(): void {
    if (this.#role === 'restoring') this.#role = 'idle';
  }

  sizeBytes(): Promise<number> {
    const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    return Promise.resolve(sizeOf(this.place) + sizeOf(`${this.place}-wal`));
  }

  async close(): Promise<void> {
    this.#role = 'closed';
    await Promise.all([this.#reader, this.#checker, ...this.#snapshots].map((thread) => thread.close()));
    // The last connection to close folds the log into the database, which only the writer can do.
    await this.#writer.close();
    this.#unlock?.();
  }
}
