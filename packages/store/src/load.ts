import { setImmediate as nextTurn } from 'node:timers/promises';
import { RECORD_KINDS, type StoredState, type TaskRecord } from '@paceline/planner';
import { expectKnownKind, select, type Database, type Reader } from './database.js';
import { LIVE, NO_HISTORY, selectPage, taskDecoder, type PageRow } from './launch-rows.js';
import { NOTE_KINDS } from './record-rows.js';

/** A few tens of milliseconds, so that the lease is renewed while a large store is decoded. */
const TASKS_PER_TURN = 50_000;
const PAGE_RECORDS = 200;

export const IS_NO_NOTE = `kind NOT IN ('${NOTE_KINDS.join("', '")}')`;

type StoredRow = [jobId: number, kind: string, key: string, body: string];
type Fields = Record<string, string | number>;

export async function loadState(database: Database): Promise<StoredState> {
  const [rows, launches] = (await database.read([
    { sql: `SELECT kind, body FROM records WHERE ${IS_NO_NOTE}` },
    { sql: `${selectPage(LIVE, NO_HISTORY)} WHERE first_run IN (SELECT run - slot FROM live) ORDER BY first_run` },
  ])) as [[kind: string, body: string][], PageRow[]];
  for (const [kind] of rows) expectKnownKind(database.place, kind);

  const state: Record<string, unknown> = { tasks: await decodeTasks(launches) };
  for (const [kind, { loadedAs, key }] of Object.entries(RECORD_KINDS)) {
    const records = rows.filter((row) => row[0] === kind).map(([, body]) => JSON.parse(body) as Fields);
    state[loadedAs] = key.length === 0 ? records[0] : records.sort((a, b) => compareBy(key, a, b));
  }
  return state as StoredState;
}

function compareBy(key: readonly string[], a: Fields, b: Fields): number {
  const field = key.find((name) => a[name] !== b[name]);
  if (field === undefined) return 0;
  return (a[field] ?? 0) < (b[field] ?? 0) ? -1 : 1;
}

/** The rows of `records` that meet an SQL condition, a page at a time. */
export async function* recordPages(reader: Reader, condition: string): AsyncGenerator<StoredRow[]> {
  const sql = `SELECT job_id, kind, key, body FROM records WHERE (job_id, kind, key) > ($1, $2, $3) AND ${condition}
               ORDER BY job_id, kind, key LIMIT ${PAGE_RECORDS}`;
  for (let params = [Number.MIN_SAFE_INTEGER, '', '']; ;) {
    const rows = await select<StoredRow>(reader, { sql, params });
    const last = rows.at(-1);
    if (last === undefined) return;
    yield rows;
    params = last.slice(0, 3);
  }
}

async function decodeTasks(launches: readonly PageRow[]): Promise<TaskRecord[]> {
  const tasksOf = taskDecoder();
  const tasks: TaskRecord[] = [];
  let isInOrder = true;
  for (const row of launches) {
    // The launches that release 0.1.0 stored may overlap.
    isInOrder &&= row[0] > (tasks.at(-1)?.run ?? -1);
    const turn = Math.floor(tasks.length / TASKS_PER_TURN);
    if (Math.floor(tasks.push(...tasksOf(row)) / TASKS_PER_TURN) > turn) await nextTurn();
  }
  return isInOrder ? tasks : tasks.sort((a, b) => a.run - b.run);
}
