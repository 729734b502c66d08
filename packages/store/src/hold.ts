// `serve --held` marks a store that was copied by other means than `restore` as a restored one. The flag may be left
// in a unit file, so each copy is marked only once, and a store that another scheduler is leading never is.
import { stat } from 'node:fs/promises';
import type { LeaseAnswer } from '@paceline/engine';
import { restoreHoldWrites, type SchedulerRecord } from '@paceline/planner';
import { emptyBatch, toBatch } from './batch.js';
import { select, type Database } from './database.js';
import { noteRow, readNote } from './notes.js';
import { NO_JOB } from './record-rows.js';
import type { HoldRequest, StoreLocation } from './types.js';

/** A dump is loaded into a new file of the table, and a point-in-time restore starts a new timeline. */
const COPY_SQL = `
  SELECT concat_ws(' ', system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8), pg_relation_filepath('records'))
  FROM pg_control_system()`;

/**
 * A dump brings along the lease of its source, which may even be another database of the same server. So only a lock
 * in this database, or a renewal, shows a leader. That of release 0.1.0 takes no lock.
 */
const LEADER_SQL = `
  SELECT expires_at, (
    SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = hashtext(term)::oid
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  ) FROM lease`;

export class Hold {
  readonly #database: Database;
  readonly #isPostgres: boolean;
  readonly #request: HoldRequest | undefined;
  #state: 'starting' | 'in-use' | 'settled';
  #leaseExpiry: string | undefined;

  constructor(database: Database, location: StoreLocation) {
    this.#database = database;
    this.#isPostgres = 'postgresUrl' in location;
    this.#request = location.hold;
    this.#state = location.hold ? 'starting' : 'settled';
  }

  /** Comes between each request for the lease and the scheduler's hearing the answer. */
  async after(answer: LeaseAnswer): Promise<LeaseAnswer> {
    const request = this.#request;
    if (!request || this.#state === 'settled') return answer;
    if (answer.leading) {
      await (request.isAsked ? this.#markOnce(request) : this.#forgetMark());
      this.#state = 'settled';
      // What was loaded ahead lacks the mark.
      return request.isAsked ? { ...answer, revision: undefined } : answer;
    }
    if (!request.isAsked) this.#state = 'settled';
    else if (this.#state === 'starting' && (await this.#hasLiveLeader())) {
      this.#state = 'in-use';
      request.onOutcome('in-use');
    }
    return answer;
  }

  async #markOnce({ onOutcome }: HoldRequest): Promise<void> {
    const copy = await this.#identifyCopy();
    if ((await readNote(this.#database, 'hold'))?.copy === copy) {
      if (this.#state === 'starting') onOutcome('held-before');
      return;
    }
    // A store that was found in use gets only the note, so that a later start with the flag does not hold it either.
    const holds = this.#state === 'starting';
    const batch = holds ? toBatch(restoreHoldWrites(await this.#readScheduler(), Date.now())) : emptyBatch();
    batch.records.push(noteRow('hold', { copy }));
    await this.#database.write(batch);
    if (holds) onOutcome('held');
  }

  /** The flag has been taken out, so whoever gives it next means it. */
  async #forgetMark(): Promise<void> {
    if ((await readNote(this.#database, 'hold')) === undefined) return;
    await this.#database.write({ ...emptyBatch(), records: [[NO_JOB, 'hold', '', null]] });
  }

  async #readScheduler(): Promise<SchedulerRecord | undefined> {
    const sql = `SELECT body FROM records WHERE job_id = ${NO_JOB} AND kind = 'scheduler'`;
    const [row] = await select<[body: string]>(this.#database, { sql });
    return row && (JSON.parse(row[0]) as SchedulerRecord);
  }

  /** Stays the same across restarts, and differs in a copy. */
  async #identifyCopy(): Promise<string> {
    if (this.#isPostgres) return String(await select(this.#database, { sql: COPY_SQL }));
    const { ino, birthtimeNs } = await stat(this.#database.place, { bigint: true });
    // A new file often gets the number of one that was just removed.
    return [ino, birthtimeNs].join(' ');
  }

  async #hasLiveLeader(): Promise<boolean> {
    if (!this.#isPostgres) return false;
    const [[expiry, locks] = []] = await select<[string, number]>(this.#database, { sql: LEADER_SQL });
    this.#leaseExpiry ??= expiry;
    return Boolean(locks) || expiry !== this.#leaseExpiry;
  }
}
