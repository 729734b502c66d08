import { setImmediate as nextTurn } from 'node:timers/promises';
import type {
  BackoffRecord,
  HostRecord,
  JobRecord,
  ProgressRecord,
  SchedulerRecord,
  StoredState,
  TaskRecord,
  VersionRecord,
} from '@paceline/planner';
import type { RecordKind } from './batch.js';
import type { Reader } from './database.js';
import { decodeLaunch, statusDecoder, type TaskMaker } from './task-text.js';

/** A few tens of milliseconds, so that the lease is renewed while a large store is decoded. */
const TASKS_PER_TURN = 50_000;

type RecordRows = [kind: RecordKind, body: string][];
type LaunchRows = [firstRun: number, jobId: number, body: string][];
type LiveRows = [run: number, slot: number, status: string][];

export async function loadState(reader: Reader): Promise<StoredState> {
  const [records, launches, live] = (await reader.read([
    { sql: 'SELECT kind, body FROM records' },
    {
      sql: `SELECT first_run, job_id, body FROM launches
            WHERE first_run IN (SELECT run - slot FROM live)`,
    },
    { sql: 'SELECT run, slot, status FROM live ORDER BY run' },
  ])) as [RecordRows, LaunchRows, LiveRows];

  const all = (wanted: RecordKind): unknown[] =>
    records.filter(([kind]) => kind === wanted).map(([, body]) => JSON.parse(body) as unknown);
  return {
    scheduler: all('scheduler')[0] as SchedulerRecord | undefined,
    jobs: (all('job') as JobRecord[]).sort((a, b) => a.id - b.id),
    versions: (all('version') as VersionRecord[]).sort((a, b) => a.jobId - b.jobId || a.version - b.version),
    progress: (all('progress') as ProgressRecord[]).sort((a, b) => a.jobId - b.jobId || a.page - b.page),
    backoffs: (all('backoff') as BackoffRecord[]).sort((a, b) => a.jobId - b.jobId || a.instance - b.instance),
    hosts: (all('host') as HostRecord[]).sort((a, b) => (a.hostname < b.hostname ? -1 : 1)),
    tasks: await joinTasks(launches, live),
  };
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
