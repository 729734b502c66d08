// Turns a commit's writes into rows, with ranges of runs in place of tasks, so that little crosses to the
// SQLite thread or the PostgreSQL server and each statement there handles many tasks.
import type { RecordWrite, TaskLaunch, TaskStatus, Write } from '@paceline/planner';
import { toLogRow, type LogRow } from './log-rows.js';
import { toRecordRows, type RecordRow } from './record-rows.js';
import { encodeLaunch, encodeStatus, launchedAlike, SLOTS_PER_LAUNCH } from './task-text.js';

export type LaunchRow = [
  firstRun: number,
  lastRun: number,
  jobId: number,
  minInstance: number,
  maxInstance: number,
  body: string,
  status: string,
  /** An adopted task may be in the history already, which is no clash. */
  isAdopted: boolean,
];

/** `bounds` holds the first run of each range and then the run after its last, in ascending order. */
export type ChangeRow = [status: string, endedAtMs: number | null, bounds: number[]];

export type HistoryKey = [launch: number, slots: number];

/**
 * Applied in the order of its fields, which gives the same result a second time: a launch that is there is
 * skipped, a change finds only live tasks, and a job is removed after every task that the commit ends. A launch that
 * shares a run with a different one fails the batch.
 */
export interface Batch {
  readonly records: RecordRow[];
  readonly launches: LaunchRow[];
  readonly changes: ChangeRow[];
  readonly removedJobs: number[];
  readonly pruned: HistoryKey[];
  readonly entries: LogRow[];
  /** By id. */
  readonly prunedEntries: number[];
}

export function emptyBatch(): Batch {
  return { records: [], launches: [], changes: [], removedJobs: [], pruned: [], entries: [], prunedEntries: [] };
}

/** History and the log are stamped with `stampMs`, or else with the time in each status and entry. */
export function toBatch(writes: readonly Write[], stampMs?: number): Batch {
  const batch = emptyBatch();
  const records: RecordWrite[] = [];
  for (const write of writes) {
    if (write.type === 'launches') addLaunches(batch, write, stampMs);
    else if (write.type === 'statuses') addChange(batch, write.runs, write.status, stampMs);
    else if (write.type === 'remove-job') batch.removedJobs.push(write.jobId);
    else if (write.type === 'log') batch.entries.push(toLogRow(write.entry, stampMs));
    else records.push(write);
  }
  return { ...batch, records: toRecordRows(records) };
}

function addLaunches(batch: Batch, write: Extract<Write, { type: 'launches' }>, endedAtMs?: number): void {
  const { tasks, status, adopted: isAdopted = false } = write;
  const statusText = encodeStatus(status);
  for (let start = 0, end: number; start < tasks.length; start = end) {
    const first = tasks[start] as TaskLaunch;
    let minInstance = first.instance;
    let maxInstance = first.instance;
    for (end = start + 1; end < tasks.length && end - start < SLOTS_PER_LAUNCH; end++) {
      const task = tasks[end] as TaskLaunch;
      if (task.run !== first.run + (end - start) || !launchedAlike(first, task)) break;
      minInstance = Math.min(minInstance, task.instance);
      maxInstance = Math.max(maxInstance, task.instance);
    }
    const body = encodeLaunch(first, tasks.slice(start, end));
    const lastRun = first.run + (end - start - 1);
    batch.launches.push([first.run, lastRun, first.jobId, minInstance, maxInstance, body, statusText, isAdopted]);
  }
  if (!status.ended) return;
  const runs = tasks.map((task) => task.run);
  addChange(batch, runs, status, endedAtMs);
}

function addChange(batch: Batch, runs: readonly number[], status: TaskStatus, endedAtMs?: number): void {
  if (runs.length === 0) return;
  const stampMs = status.ended ? Math.floor(endedAtMs ?? status.sinceMs) : null;
  batch.changes.push([encodeStatus(status), stampMs, boundsOf(runs)]);
}

/** Updates from different agents arrive in interleaved stretches, so it sorts the stretches, and not every run. */
function boundsOf(runs: readonly number[]): number[] {
  const firsts: number[] = [];
  const ends: number[] = [];
  for (let index = 0; index < runs.length; index++) {
    const first = runs[index] as number;
    let end = first + 1;
    for (; index + 1 < runs.length && runs[index + 1] === end; index++) end++;
    firsts.push(first);
    ends.push(end);
  }
  if (firsts.length === 1) return firsts.concat(ends);

  // Sorted apart, the two lists still cover the same runs.
  const sortedEnds = new Float64Array(ends).sort();
  const bounds: number[] = [];
  new Float64Array(firsts).sort().forEach((first, index) => {
    if (first <= (bounds.at(-1) ?? -1)) bounds.pop();
    else bounds.push(first);
    bounds.push(sortedEnds[index] as number);
  });
  return bounds;
}
