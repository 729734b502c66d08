// The schedulers that use the database now. Only the server's clock judges whether one has gone silent.
import type { Attendance, SharedRoster } from '../types.js';
import type { Server } from './server.js';
import { Session } from './session.js';

/** No row outlives its process, so the table is no part of the format, and its writes need no log or fsync. */
export const ROSTER_SCHEMA = `
CREATE UNLOGGED TABLE IF NOT EXISTS roster (
  holder text PRIMARY KEY,
  backend_pid integer NOT NULL,
  seen_at timestamptz NOT NULL,
  entry text NOT NULL
)`;

const QUERY_TIMEOUT_MS = 3000;

/** The connection of a scheduler that dies ends at once. The time limit is for one that freezes or is cut off. */
const IS_PRESENT = `seen_at > now() - interval '5 s' AND backend_pid IN (SELECT pid FROM pg_stat_activity)`;

const CHECK_IN_SQL = `
INSERT INTO roster VALUES ($1, pg_backend_pid(), now(), $2) ON CONFLICT (holder)
DO UPDATE SET backend_pid = excluded.backend_pid, seen_at = excluded.seen_at, entry = excluded.entry`;

const FORGET_SQL = `
DELETE FROM roster WHERE holder IN (SELECT holder FROM roster WHERE NOT (${IS_PRESENT}) FOR UPDATE SKIP LOCKED)`;

const READ_SQL = `
SELECT roster.holder, entry, lease.holder, nullif(lease.url, '')
FROM roster LEFT JOIN lease ON expires_at > clock_timestamp() WHERE ${IS_PRESENT}`;

type Row = [holder: string, entry: string, leader: string | null, leaderUrl: string | null];

/** It has a connection of its own, so that it neither waits for a load nor holds up a renewal. */
export class Roster implements SharedRoster {
  readonly #holder: string;
  readonly #session: Session;
  #hasTable = false;

  /** `holder` is this process's name in the lease. */
  constructor(server: Server, holder: string) {
    this.#holder = holder;
    this.#session = new Session(server, { purpose: 'roster', timeoutMs: QUERY_TIMEOUT_MS });
  }

  checkIn(entry: string): Promise<Attendance | undefined> {
    return this.#session.use(async (run) => {
      if (!this.#hasTable) {
        if ((await run({ sql: `SELECT 1 WHERE to_regclass('roster') IS NOT NULL` })).length === 0) return undefined;
        await run({ sql: FORGET_SQL });
        this.#hasTable = true;
      }
      await run({ name: 'check in', sql: CHECK_IN_SQL, params: [this.#holder, entry] });
      const rows = (await run({ name: 'roster', sql: READ_SQL })) as Row[];
      const [, , leader, leaderUrl] = rows[0] ?? [];
      return {
        leads: leader === this.#holder,
        leaderUrl: leaderUrl ?? undefined,
        others: rows.flatMap(([holder, entry]) => (holder === this.#holder ? [] : { entry, leads: holder === leader })),
      };
    });
  }

  close(): void {
    this.#session.close();
  }
}
