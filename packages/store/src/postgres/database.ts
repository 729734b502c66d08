import { DEFAULT_ENGINE_SETTINGS, StoreError } from '@paceline/engine';
import type { Batch } from '../batch.js';
import {
  ANY_ROW_SQL,
  closedError,
  DamageError,
  heldError,
  leaseLostError,
  notEmptyError,
  STALL_MS,
  type Database,
  type Rows,
  type Snapshot,
  type Statement,
} from '../database.js';
import type { PostgresLocation } from '../types.js';
import { COMMIT_SQL, type CommitOutcome } from './functions.js';
import { beginAndLockLease, Lease, migrate, readLease } from './lease.js';
import { Roster } from './roster.js';
import { firstContactError, serverAt, type Server } from './server.js';
import { LONG_TIMEOUT_MS, runAll, Session } from './session.js';

/** How long a commit may take. A large one gets longer, or it would time out at every attempt. */
const LEASES_PER_COMMIT = 4;
const COMMIT_CHARACTERS_PER_MS = 1000;
const READ_TIMEOUT_MS = 30_000;
const BEGIN_SNAPSHOT = { sql: 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY' };

/**
 * Autovacuum looks once a minute, in which a storm would leave millions of dead rows for the next start to skip. The
 * text of the commits is a measure of that waste, whether their rows are many or wide.
 */
const VACUUM_AFTER_CHARACTERS = 4_000_000;

export class PostgresDatabase implements Database {
  readonly place: string;
  /** The server looks after its own files. */
  readonly checks = [];
  readonly lease: Lease;
  readonly roster: Roster;
  readonly #server: Server;
  readonly #writer: Session;
  readonly #reader: Session;
  readonly #vacuumer: Session;
  readonly #transfers = new Set<Session>();
  #hasTables = false;
  #closed = false;
  #commits = 0;
  #charactersSinceVacuum = 0;
  #vacuuming = false;

  /** Makes no connection yet. */
  constructor({ postgresUrl, leaseMs = DEFAULT_ENGINE_SETTINGS.leaseMs }: PostgresLocation) {
    const server = (this.#server = serverAt(postgresUrl, leaseMs));
    this.place = server.place;
    this.lease = new Lease(server);
    this.roster = new Roster(server, this.lease.holder);
    this.#writer = new Session(server, { purpose: 'commits', timeoutMs: LONG_TIMEOUT_MS });
    this.#reader = new Session(server, { purpose: 'reads', timeoutMs: READ_TIMEOUT_MS, idleMs: READ_TIMEOUT_MS });
    this.#vacuumer = new Session(server, { purpose: 'vacuum', timeoutMs: LONG_TIMEOUT_MS });
  }

  async prepare(): Promise<void> {
    const checking = this.#reader.use(async (run) => {
      const [[encoding]] = (await run({ sql: 'SHOW server_encoding' })) as [[string]];
      if (encoding !== 'UTF8' && encoding !== 'SQL_ASCII') {
        const problem = `${this.#server.place} has the encoding ${encoding}, which cannot hold all text.`;
        throw new StoreError('bad-store', `${problem} Create the database with ENCODING 'UTF8'.`);
      }
      await readLease(run, this.#server);
    });
    await checking.catch((error: unknown) => {
      throw firstContactError(error);
    });
  }

  format(): Promise<number> {
    return this.#reader.use(async (run) => (await readLease(run, this.#server)).format);
  }

  async write(batch: Batch): Promise<void> {
    const { leaseMs } = this.#server;
    const json = JSON.stringify(batch);
    const timeoutMs = LEASES_PER_COMMIT * leaseMs + Math.floor(json.length / COMMIT_CHARACTERS_PER_MS);
    // Each attempt has a higher number, so one that we gave up on cannot land after its successor.
    const [[outcome]] = (await this.#writer.query({
      name: 'commit',
      sql: COMMIT_SQL,
      params: [this.lease.term(), ++this.#commits, leaseMs, json],
      timeoutMs: batch.removedJobs.length > 0 ? LONG_TIMEOUT_MS : timeoutMs,
    })) as [[CommitOutcome]];
    if (outcome !== 'done') throw leaseLostError();

    this.#charactersSinceVacuum += json.length;
    if (this.#charactersSinceVacuum >= VACUUM_AFTER_CHARACTERS && !this.#vacuuming) void this.#vacuum();
  }

  async #vacuum(): Promise<void> {
    this.#charactersSinceVacuum = 0;
    this.#vacuuming = true;
    // If this fails, autovacuum does the same later.
    await this.#vacuumer
      .query({ sql: 'VACUUM (SKIP_LOCKED, TRUNCATE false) live, launches, history' })
      .catch(() => undefined);
    this.#vacuuming = false;
  }

  read(statements: readonly Statement[]): Promise<Rows[]> {
    return this.#reader.use(async (run) => {
      this.#hasTables ||= (await readLease(run, this.#server)).format > 0;
      if (!this.#hasTables) return statements.map(() => []);
      if (statements.length === 1) return runAll(run, statements);
      return (await runAll(run, [BEGIN_SNAPSHOT, ...statements, { sql: 'COMMIT' }])).slice(1, -1);
    });
  }

  async snapshot(): Promise<Snapshot> {
    const session = this.#startTransfer('backup');
    const close = (): Promise<void> => {
      this.#endTransfer(session);
      return Promise.resolve();
    };
    try {
      return await session.use(async (run): Promise<Snapshot> => {
        await run(BEGIN_SNAPSHOT);
        const { format } = await readLease(run, this.#server);
        if (format === 0) return { format, read: (statements) => Promise.resolve(statements.map(() => [])), close };
        // An error would end the transaction, and a backup reads on past damage.
        await run({ sql: 'SAVEPOINT intact' });
        const read = (statements: readonly Statement[]): Promise<Rows[]> =>
          runAll(run, statements).catch(async (error: unknown) => {
            if (error instanceof DamageError) await run({ sql: 'ROLLBACK TO intact' });
            throw error;
          });
        return { format, read, close };
      });
    } catch (error) {
      await close();
      throw error;
    }
  }

  async fill(batches: AsyncIterable<Batch>): Promise<void> {
    const { place } = this.#server;
    const session = this.#startTransfer('restore');
    try {
      await session.use(async (run) => {
        if ((await readLease(run, this.#server)).holder !== null) throw heldError(place);
        const { holder, format } = await beginAndLockLease(run, this.#server);
        if (holder !== null) throw heldError(place);
        await migrate(run, format);
        if ((await run({ sql: ANY_ROW_SQL })).length > 0) throw notEmptyError(place);
        for await (const batch of batches) {
          await run({ name: 'apply', sql: 'SELECT apply_batch($1)', params: [JSON.stringify(batch)] });
        }
        // A leader whose lease had only lapsed must not carry on over data that it never loaded.
        await run({ sql: `UPDATE lease SET term = '', holder = NULL, url = NULL; COMMIT` });
      });
    } finally {
      this.#endTransfer(session);
    }
  }

  #startTransfer(purpose: string): Session {
    if (this.#closed) throw closedError();
    const session = new Session(this.#server, { purpose, timeoutMs: STALL_MS, idleMs: STALL_MS });
    this.#transfers.add(session);
    return session;
  }

  #endTransfer(session: Session): void {
    this.#transfers.delete(session);
    session.close();
  }

  async sizeBytes(): Promise<number> {
    const [[bytes]] = (await this.#reader.query({
      sql: `SELECT coalesce(sum(pg_total_relation_size(oid)), 0) FROM pg_class
            WHERE relnamespace = to_regnamespace('paceline') AND relkind = 'r'`,
    })) as [[number]];
    return bytes;
  }

  close(): Promise<void> {
    this.#closed = true;
    for (const part of [this.lease, this.roster, this.#writer, this.#reader, this.#vacuumer, ...this.#transfers])
      part.close();
    return Promise.resolve();
  }
}
