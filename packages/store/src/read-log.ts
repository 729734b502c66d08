import type { LogEntry } from '@paceline/planner';
import {
  damagedError,
  select,
  unlessDamaged,
  type Database,
  type OnDamage,
  type Reader,
  type Snapshot,
  type Statement,
} from './database.js';
import { FIRST_FORMAT_WITH_LOG, tagOf, withAncestors } from './log-rows.js';
import type { EntryOf, LogQuery } from './types.js';

const BACKUP_PAGE_ENTRIES = 1000;

export async function listLog<Kind extends LogEntry['kind']>(
  database: Database,
  query: LogQuery<Kind>,
): Promise<EntryOf<Kind>[]> {
  if ((await database.format()) < FIRST_FORMAT_WITH_LOG) return [];
  const lists = (await database.read(poolsOf(query).map((pool) => newestIds(query, pool)))) as [id: number][][];
  const ids = [...new Set(lists.flat(2))].sort((a, b) => b - a).slice(0, query.limit);
  if (ids.length === 0) return [];
  const sql = `SELECT body FROM log WHERE id IN (${ids.join()}) ORDER BY id DESC`;
  return (await readPage(database, { sql })) as EntryOf<Kind>[];
}

/** The pools whose lists together hold the answer. Undefined stands for the list of all entries. */
function poolsOf({ pool, within }: LogQuery): readonly (string | undefined)[] {
  if (within === undefined) return [pool];
  if (pool === undefined) return within;
  if (withAncestors(pool).some((above) => within.includes(above))) return [pool];
  return within.filter((allowed) => withAncestors(allowed).includes(pool));
}

function newestIds(query: LogQuery, pool: string | undefined): Statement {
  const { kind, job, actor, beforeId = Number.MAX_SAFE_INTEGER, limit } = query;
  const params = [tagOf(kind, pool, job === undefined ? { actor } : { job }), beforeId, limit];
  let ofActor = '';
  if (job !== undefined && actor !== undefined) {
    // The pair has no list of its own, so the job's is searched.
    params.push(tagOf(kind, undefined, { actor }));
    ofActor = 'AND (SELECT 1 FROM log_tags WHERE tag = $4 AND id = listed.id) = 1';
  }
  return {
    sql: `SELECT id FROM log_tags listed WHERE tag = $1 AND id < $2 ${ofActor} ORDER BY id DESC LIMIT $3`,
    params,
  };
}

/** For a backup. If the log is damaged, it gives what can be read from either end up to the damage, and calls `onLoss`. */
export async function* allEntries(snapshot: Snapshot, onLoss: OnDamage): AsyncGenerator<LogEntry[]> {
  if (snapshot.format < FIRST_FORMAT_WITH_LOG) return;
  const unread = { ASC: -1, DESC: Number.MAX_SAFE_INTEGER };
  for (const order of ['ASC', 'DESC'] as const) {
    for (let limit = BACKUP_PAGE_ENTRIES; limit >= 1;) {
      const sql = `SELECT body FROM log WHERE id > $1 AND id < $2 ORDER BY id ${order} LIMIT ${limit}`;
      const entries = await unlessDamaged(readPage(snapshot, { sql, params: [unread.ASC, unread.DESC] }), onLoss);
      if (entries === undefined) {
        limit /= 10;
        continue;
      }
      const last = entries.at(-1);
      if (last === undefined) return;
      yield entries;
      unread[order] = last.id;
    }
  }
}

/** The database does not notice damage inside a long text. */
async function readPage(reader: Reader, statement: Statement): Promise<LogEntry[]> {
  const rows = await select<[body: string]>(reader, statement);
  try {
    return rows.map(([body]) => JSON.parse(body) as LogEntry);
  } catch {
    throw damagedError('The store', 'an entry of its log cannot be read');
  }
}
