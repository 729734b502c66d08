// One SQLite connection. Its calls block, so it lives on a worker thread.
import Sqlite from 'better-sqlite3';
import type { Batch } from '../batch.js';
import type { Rows, Statement } from '../database.js';
import { prepareApply } from './apply.js';
import { MIGRATIONS } from './schema.js';

export interface ConnectionOptions {
  readonly file: string;
  readonly readOnly: boolean;
}

/** "PACE", in the file's header. */
const APPLICATION_ID = 0x50414345;

export class Connection {
  readonly #db: Sqlite.Database;
  #apply: ((batch: Batch) => void) | undefined;

  constructor({ file, readOnly }: ConnectionOptions) {
    this.#db = new Sqlite(file, { readonly: readOnly, fileMustExist: true });
    // WAL alone would lose the last commits in a power cut. macOS needs fullfsync to reach the disk.
    this.#db.exec('PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY');
    // A storm rewrites the same pages, so fewer checkpoints copy less. The limit shrinks a log that a backup let grow.
    this.#db.exec('PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 33554432');
  }

  /** Zero for a new file, and undefined for another program's database. */
  format(): number | undefined {
    const pragma = (name: string): number => this.#db.pragma(name, { simple: true }) as number;
    if (pragma('application_id') === APPLICATION_ID) return pragma('user_version');
    return pragma('schema_version') === 0 ? 0 : undefined;
  }

  migrate(from: number): void {
    this.#db.pragma('journal_mode = WAL');
    if (from === MIGRATIONS.length) return;
    this.#db.transaction(() => {
      for (const migration of MIGRATIONS.slice(from)) this.#db.exec(migration);
      this.#db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`);
    })();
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
    try {
      this.begin('write');
      this.apply(batch);
      this.commit();
    } finally {
      this.rollback();
    }
  }

  begin(purpose: 'read' | 'write'): void {
    if (purpose === 'write') this.#apply ??= prepareApply(this.#db);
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

  rollback(): void {
    if (this.#db.inTransaction) this.#db.exec('ROLLBACK');
  }

  close(): void {
    this.#db.close();
  }
}
