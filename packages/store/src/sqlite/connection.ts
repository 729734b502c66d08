// One SQLite connection. Its calls block, so it lives on a worker thread.
import Sqlite from 'better-sqlite3';
import type { Batch } from '../batch.js';
import type { Rows, Statement } from '../database.js';
import type { RecordRow } from '../record-rows.js';
import { prepareApply } from './apply.js';
import { FileWatch, type LogPosition } from './file-watch.js';
import { MIGRATIONS } from './schema.js';

export interface ConnectionOptions {
  readonly file: string;
  /** Given to the one connection that writes. */
  readonly lockFile?: string | undefined;
}

/** "PACE", in the file's header. */
const APPLICATION_ID = 0x50414345;

export class Connection {
  readonly #db: Sqlite.Database;
  readonly #watch: FileWatch | undefined;
  #apply: ((batch: Batch) => void) | undefined;

  constructor({ file, lockFile }: ConnectionOptions) {
    this.#db = new Sqlite(file, { readonly: lockFile === undefined, fileMustExist: true });
    // WAL alone would lose the last commits in a power cut. macOS needs fullfsync to reach the disk.
    this.#db.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY');
    // A storm rewrites the same pages, so fewer checkpoints copy less. The limit shrinks a log that a backup let grow.
    this.#db.exec('PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432');
    if (lockFile === undefined) return;
    const logPosition = this.#db.prepare('PRAGMA wal_checkpoint(NOOP)').raw();
    this.#watch = new FileWatch(
      file,
      lockFile,
      () => logPosition.get() as LogPosition,
      () => {
        // Or pages would come from the cache, and not from the files.
        this.#db.pragma('shrink_memory');
        this.checkPages();
      },
    );
  }

  /** Zero for a new file, and undefined for another program's database. */
  format(): number | undefined {
    const pragma = (name: string): number => this.#db.pragma(name, { simple: true }) as number;
    if (pragma('application_id') === APPLICATION_ID) return pragma('user_version');
    return pragma('schema_version') === 0 ? 0 : undefined;
  }

  useLog(): void {
    this.#db.pragma('journal_mode = WAL');
    // The first read makes the log's files.
    this.format();
    this.#watch?.noteOwnWrite();
  }

  migrate({ from, versions }: { from: number; versions: readonly RecordRow[] }): void {
    // A spec must not be rewritten twice.
    if (this.format() !== from) return;
    try {
      this.#db.transaction(() => {
        for (const migration of MIGRATIONS.slice(from)) this.#db.exec(migration);
        const rewrite = this.#db.prepare('REPLACE INTO records VALUES (?, ?, ?, ?)');
        for (const row of versions) rewrite.run(row);
        this.#db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`);
      })();
    } finally {
      this.#watch?.noteOwnWrite();
    }
  }

  expectFilesInPlace(): void {
    this.#watch?.expectInPlace();
  }

  expectFilesUntouched(): void {
    this.#watch?.expectUntouched();
  }

  /** Reads every page. */
  checkPages(): void {
    const verdict = this.#db.pragma('quick_check(1)', { simple: true }) as string;
    if (verdict !== 'ok') throw new Sqlite.SqliteError(verdict.replace(/^\*.*\n/, ''), 'SQLITE_CORRUPT');
  }

  read(statements: readonly Statement[]): Rows[] {
    return this.#db.transaction(() =>
      statements.map(({ sql, params = [] }) => {
        const named = Object.fromEntries(params.map((value, index) => [index + 1, value]));
        return this.#db.prepare(sql).raw().all(named) as Rows;
      }),
    )();
  }

  write(batch: Batch): void {
    this.begin('write');
    try {
      this.apply(batch);
      this.commit();
    } finally {
      this.endWrite();
    }
  }

  begin(purpose: 'read' | 'write'): void {
    if (purpose === 'write') {
      this.expectFilesUntouched();
      this.#apply ??= prepareApply(this.#db);
    }
    // A read transaction gets its snapshot at its first read.
    this.#db.exec(purpose === 'write' ? 'BEGIN IMMEDIATE' : 'BEGIN; SELECT count(*) FROM sqlite_schema');
  }

  apply(batch: Batch): void {
    if (this.#apply === undefined || !this.#db.inTransaction) throw new Error('the transaction was interrupted');
    this.#apply(batch);
  }

  commit(): void {
    this.#db.exec('COMMIT');
  }

  /** Undoes what was not committed. A commit is durable only if this does not throw. */
  endWrite(): void {
    if (this.#db.inTransaction) this.#db.exec('ROLLBACK');
    this.#watch?.noteOwnWrite();
  }

  close(): void {
    this.#db.close();
    this.#watch?.close();
  }
}
