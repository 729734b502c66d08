// Only the server's clock judges a lease. A term is a random id, so none returns even if the database is rewound.
// A lease ends when it runs out, when it is released, or when a standby finds that the leader's connection is gone.
import { randomUUID } from 'node:crypto';
import type { LeaseAnswer } from '@paceline/engine';
import { emptyBatch } from '../batch.js';
import { damagedError, leaseLostError, newerFormatError } from '../database.js';
import { upgradedVersionRows } from '../upgrade.js';
import { COMMIT_SQL, FUNCTIONS } from './functions.js';
import { LeaderWatch, type LeaderState, type Sighting } from './leader-watch.js';
import { ROSTER_SCHEMA } from './roster.js';
import { LEASE_SCHEMA, MIGRATIONS } from './schema.js';
import type { Server } from './server.js';
import { LONG_TIMEOUT_MS, runAll, Session, type Run } from './session.js';

export interface LeaseRow {
  readonly format: number;
  /** Null when the lease is free or has lapsed. */
  readonly holder: string | null;
  readonly url: string | null;
  readonly sighting?: Sighting;
}

/** "PACE". Two first starts would otherwise both create the lease table. */
const SETUP_LOCK = 0x50414345;

/**
 * The leader's connection holds a lock that is named after its term, and the server frees it when the connection ends.
 * It is shared, so that a new connection never waits for an old one whose end the server has yet to notice.
 */
const LOCK_TERM = `pg_advisory_lock_shared(${SETUP_LOCK}, hashtext(term))`;

const READ_SQL = `
  SELECT format, CASE WHEN expires_at > clock_timestamp() THEN holder END, nullif(url, ''), term, expires_at,
    (1000 * extract(epoch FROM least(greatest(expires_at, now()), now() + interval '1 day') - now()))::numeric,
    (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND classid = ${SETUP_LOCK} AND objid = hashtext(term)::oid)
  FROM paceline.lease`;

type LeaseColumns = [
  format: number,
  holder: string | null,
  url: string | null,
  term: string,
  expiresAt: string,
  remainingMs: number,
  locks: number,
];

const TAKE_SQL = `
  UPDATE lease SET term = $1, holder = $2, url = $3, expires_at = clock_timestamp() + $4 * interval '1 ms'
  RETURNING ${LOCK_TERM}`;

const RENEW_SQL = `
  UPDATE lease SET expires_at = greatest(expires_at, clock_timestamp() + $2 * interval '1 ms')
  WHERE term = $1 RETURNING ${LOCK_TERM}`;

/**
 * A client that froze between the last two messages of a commit holds its locks, yet no timeout of the server's
 * covers that moment. It is known by its statement, since the URL may give connections any name.
 */
const END_FROZEN_COMMITS_SQL = `
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE datname = current_database() AND usename = current_user AND query = $1
    AND state = 'active' AND wait_event = 'ClientRead' AND backend_xid IS NOT NULL`;

/** It has a connection of its own, so that a renewal never queues behind a commit. */
export class Lease {
  readonly holder = randomUUID();
  readonly #server: Server;
  readonly #session: Session;
  #term: string | undefined;
  #hadTables = false;
  #holdsLock = false;
  #watch = new LeaderWatch();

  constructor(server: Server) {
    this.#server = server;
    this.#session = new Session(server, {
      purpose: 'lease',
      timeoutMs: 2 * server.leaseMs,
      onDrop: () => this.#noteDrop(),
    });
  }

  /** The term that we took last, which the server may have ended since. */
  term(): string {
    if (this.#term === undefined) throw leaseLostError();
    return this.#term;
  }

  acquire(ownUrl: string): Promise<LeaseAnswer> {
    const { leaseMs, place } = this.#server;
    return this.#session.use(async (run) => {
      this.#term = undefined;
      // A standby's polling takes no lock.
      let row = await readLease(run, this.#server);
      if (row.format === 0 && this.#hadTables) throw damagedError(place, 'its tables were removed while in use');
      this.#hadTables = row.format > 0;
      const state = this.#stateOfLeader(row);
      if (state !== 'gone') {
        const revision = state === 'silent' ? await readRevision(run, row) : undefined;
        return { leading: false, leaderUrl: row.url ?? undefined, revision };
      }

      if (row.format > 0) await run({ sql: END_FROZEN_COMMITS_SQL, params: [COMMIT_SQL] });
      row = await beginAndLockLease(run, this.#server);
      if (this.#stateOfLeader(row) !== 'gone') {
        await run({ sql: 'ROLLBACK' });
        return { leading: false, leaderUrl: row.url ?? undefined };
      }
      const revision = await readRevision(run, row);
      await migrate(run, row.format);
      const term = randomUUID();
      await run({ sql: 'SELECT pg_advisory_unlock_all()' });
      await run({ sql: TAKE_SQL, params: [term, this.holder, ownUrl, leaseMs] });
      await run({ sql: 'UPDATE last_commit SET number = 0; COMMIT' });
      this.#term = term;
      this.#hadTables = this.#holdsLock = true;
      return { leading: true, leaseMs, revision };
    });
  }

  async renew(): Promise<void> {
    const params = [this.term(), this.#server.leaseMs];
    const rows = await this.#session.query({ name: 'renew', sql: RENEW_SQL, params });
    if (rows.length === 0) throw leaseLostError();
    this.#holdsLock = true;
  }

  async release(): Promise<void> {
    const term = this.#term;
    if (term === undefined) return;
    this.#term = undefined;
    await this.#session.query({
      sql: `UPDATE lease SET term = '', holder = NULL, url = NULL, expires_at = '-infinity' WHERE term = $1`,
      params: [term],
    });
  }

  close(): void {
    this.#session.close();
  }

  /** Only a leader that is `gone`, or none at all, lets us take the lease. */
  #stateOfLeader({ holder, sighting }: LeaseRow): LeaderState {
    return holder === null || holder === this.holder || !sighting
      ? 'gone'
      : this.#watch.judge(sighting, performance.now());
  }

  /** A leader takes its lock again at once, before a standby acts. If that fails, the regular renewals go on trying. */
  #noteDrop(): void {
    this.#watch = new LeaderWatch();
    if (this.#holdsLock) this.renew().catch(() => undefined);
    this.#holdsLock = false;
  }
}

/** Changes nothing, and refuses a newer format. A database without our tables has format 0. */
export async function readLease(run: Run, server: Server): Promise<LeaseRow> {
  const tables = await run({ sql: `SELECT 1 FROM pg_tables WHERE schemaname = 'paceline' AND tablename = 'lease'` });
  if (tables.length === 0) return { format: 0, holder: null, url: null };
  const [row] = await run({ sql: READ_SQL });
  if (row === undefined) throw damagedError(server.place, 'its tables have been emptied');
  const [format, holder, url, term, expiresAt, remainingMs, locks] = row as LeaseColumns;
  if (format > MIGRATIONS.length) throw newerFormatError(server.place, format, MIGRATIONS.length);
  return { format, holder, url, sighting: { term, expiresAt, remainingMs, isConnected: locks > 0 } };
}

/** Every commit changes it. A store that is yet to be migrated has none, since it must not be loaded before that. */
async function readRevision(run: Run, { format }: LeaseRow): Promise<string | undefined> {
  if (format < MIGRATIONS.length) return undefined;
  const [row] = await run({ sql: `SELECT term || ' ' || number FROM lease, last_commit` });
  return row?.[0] as string | undefined;
}

/** Waits for any commit in flight, and keeps others out until the transaction ends. */
export async function beginAndLockLease(run: Run, server: Server): Promise<LeaseRow> {
  await run({ sql: `BEGIN; SELECT pg_advisory_xact_lock(${SETUP_LOCK})` });
  if ((await readLease(run, server)).format === 0) await run({ sql: LEASE_SCHEMA });
  await run({ sql: 'SELECT FROM lease FOR UPDATE' });
  return readLease(run, server);
}

/** Inside the transaction that has locked the lease. */
export async function migrate(run: Run, from: number): Promise<void> {
  const steps = [...MIGRATIONS.slice(from), FUNCTIONS, ROSTER_SCHEMA, `UPDATE lease SET format = ${MIGRATIONS.length}`];
  await run({ sql: steps.join(';'), timeoutMs: from < MIGRATIONS.length ? LONG_TIMEOUT_MS : undefined });
  if (from === MIGRATIONS.length) return;
  for await (const records of upgradedVersionRows({ read: (statements) => runAll(run, statements) }, from)) {
    await run({ sql: 'SELECT apply_batch($1)', params: [JSON.stringify({ ...emptyBatch(), records })] });
  }
}
