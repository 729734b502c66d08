import { setImmediate as nextTurn } from 'node:timers/promises';
import { RECORD_KINDS, type StoredState, type TaskRecord } from '@paceline/planner';
import { expectKnownKind, select, type Database, type Reader } from './database.js';
import { NOTE_KINDS } from './record-rows.js';
import { decodeLaunch, statusDecoder, type TaskMaker } from './task-text.js';

/** A few tens of milliseconds, so that the lease is renewed while a large store is decoded. */
const TASKS_PER_TURN = 50_000;
const PAGE_RECORDS = 200;

export const IS_NO_NOTE = `kind NOT IN ('${NOTE_KINDS.join("', '")}')`;

type StoredRow = [jobId: number, kind: string, key: string, body: string];
type Fields = Record<string, string | number>;
type LaunchRows = [firstRun: number, jobId: number, body: string][];
type LiveRows = [run: number, slot: number, status: string][];

export async function loadState(database: Database): Promise<StoredState> {
  const [rows, launches, live] = (await database.read([
    { sql: `SELECT kind, body FROM records WHERE ${IS_NO_NOTE}` },
    { sql: 'SELECT first_run, job_id, body FROM launches WHERE first_run IN (SELECT run - slot FROM live)' },
    { sql: 'SELECT run, slot, status FROM live ORDER BY run' },
  ])) as [[kind: string, body: string][], LaunchRows, LiveRows];
  for (const [kind] of rows) expectKnownKind(database.place, kind);

  const state: Record<string, unknown> = { tasks: await joinTasks(launches, live) };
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

/** Every live task has its launch. Its run alone does not say which, since those of release 0.1.0 may overlap. */
async function joinTasks(launches: LaunchRows, live: LiveRows): Promise<TaskRecord[]> {
  const statusOf = statusDecoder(false);
  const rows = new Map(launches.map((row) => [row[0], row]));
  const tasks: TaskRecord[] = [];
  let launch: { readonly firstRun: number; readonly makeTask: TaskMaker } | undefined;
  for (const [run, slot, status] of live) {
    const firstRun = run - slot;
    if (launch?.firstRun !== firstRun) {
      const row = rows.get(firstRun);
      if (row === undefined) continue;
      launch = { firstRun, makeTask: decodeLaunch(...row) };
    }
    if (tasks.push(launch.makeTask(run, statusOf(status))) % TASKS_PER_TURN === 0) await nextTurn();
  }
  return tasks;
}
