import { setImmediate as nextTurn } from 'node:timers/promises';
import type {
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
import { decodeLaunch, statusDecoder } from './task-text.js';

/** A few tens of milliseconds, so that the lease is renewed while a large store is decoded. */
const TASKS_PER_TURN = 50_000;

type RecordRows = [kind: RecordKind, body: string][];
type LaunchRows = [firstRun: number, lastRun: number, jobId: number, body: string][];
type LiveRows = [run: number, status: string][];

export async function loadState(reader: Reader): Promise<StoredState> {
  const [records, launches, live] = (await reader.read([
    { sql: 'SELECT kind, body FROM records' },
    {
      sql: `SELECT first_run, last_run, job_id, body FROM launches
            WHERE first_run IN (SELECT run - slot FROM live) ORDER BY first_run`,
    },
    { sql: 'SELECT run, status FROM live ORDER BY run' },
  ])) as [RecordRows, LaunchRows, LiveRows];

  const all = (wanted: RecordKind): unknown[] =>
    records.filter(([kind]) => kind === wanted).map(([, body]) => JSON.parse(body) as unknown);
  return {
    scheduler: all('scheduler')[0] as SchedulerRecord | undefined,
    jobs: (all('job') as JobRecord[]).sort((a, b) => a.id - b.id),
    versions: (all('version') as VersionRecord[]).sort((a, b) => a.jobId - b.jobId || a.version - b.version),
    progress: (all('progress') as ProgressRecord[]).sort((a, b) => a.jobId - b.jobId || a.page - b.page),
    hosts: (all('host') as HostRecord[]).sort((a, b) => (a.hostname < b.hostname ? -1 : 1)),
    tasks: await joinTasks(launches, live),
  };
}

/** Both lists ascend by run, and every live task has its launch. */
async function joinTasks(launches: LaunchRows, live: LiveRows): Promise<TaskRecord[]> {
  const statusOf = statusDecoder(false);
  const tasks: TaskRecord[] = [];
  for (const [firstRun, lastRun, jobId, body] of launches) {
    const makeTask = decodeLaunch(firstRun, jobId, body);
    for (let row = live[tasks.length]; row !== undefined && row[0] <= lastRun; row = live[tasks.length]) {
      tasks.push(makeTask(row[0], statusOf(row[1])));
      if (tasks.length % TASKS_PER_TURN === 0) await nextTurn();
    }
  }
  return tasks;
}
