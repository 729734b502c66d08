import type { Write } from '@paceline/planner';
import { emptyBatch } from './batch.js';
import { select, type Database } from './database.js';
import type { HistoryClock } from './history-clock.js';
import { FIRST_FORMAT_WITH_LOG } from './log-rows.js';
import type { HistoryLimits, LogLimits } from './types.js';

type HistoryRow = [endedAtMs: number, launch: number, slots: number, jobId: number, tasks: number];

/** Pruning by count spares this many of each job's latest tasks, unless it cannot reach the limit otherwise. */
const KEPT_PER_JOB = 100;
/** Rows in one commit: a few milliseconds of work. */
const SLICE_ROWS = 500;
/** An entry has about ten rows. */
const SLICE_ENTRIES = 100;
/** Pruning by count goes this far below the limit, so that a full history is not counted again at each call. */
const HEADROOM = 0.02;

/** Removes whole history rows, so tasks that were launched together and ended together go together. */
export class Pruner {
  readonly #database: Database;
  readonly #clock: HistoryClock;
  /** No fewer than the ended tasks in the store. While it is within the limit, nothing needs counting. */
  #endedAtMost = Infinity;
  #endedByCommits = 0;
  #previous: Promise<unknown> = Promise.resolve();

  constructor(database: Database, clock: HistoryClock) {
    this.#database = database;
    this.#clock = clock;
  }

  /** Someone else may have written. */
  forgetCount(): void {
    this.#endedAtMost = Infinity;
  }

  noteCommit(writes: readonly Write[]): void {
    let ended = 0;
    for (const write of writes) {
      if (write.type === 'statuses' && write.status.ended) ended += write.runs.length;
      if (write.type === 'launches' && write.status.ended) ended += write.tasks.length;
    }
    this.#endedAtMost += ended;
    this.#endedByCommits += ended;
  }

  prune(limits: HistoryLimits): Promise<number> {
    return this.#inTurn('history', () => this.#prune(limits));
  }

  async pruneLog(limits: LogLimits): Promise<number> {
    if ((await this.#database.format()) < FIRST_FORMAT_WITH_LOG) return 0;
    return this.#inTurn('log', () => this.#pruneLog(limits));
  }

  /** Calls take turns, since two at once would both count the same rows. */
  #inTurn(table: 'history' | 'log', prune: () => Promise<number>): Promise<number> {
    const removed = this.#previous.then(async () => {
      if ((await select(this.#database, { sql: `SELECT 1 FROM ${table} LIMIT 1` })).length === 0) return 0;
      // Commits save the clock only when they stamp something. Save it here too, or a takeover would forget idle time.
      await this.#database.write(this.#clock.saveWith(emptyBatch()));
      return prune();
    });
    this.#previous = removed.catch(() => undefined);
    return removed;
  }

  async #prune({ maxAgeMs, maxTasks }: HistoryLimits): Promise<number> {
    return (await this.#sweep(this.#clock.cutoffMs(maxAgeMs), () => 'remove')) + (await this.#pruneByCount(maxTasks));
  }

  async #pruneLog({ maxAgeMs }: LogLimits): Promise<number> {
    const sql = `SELECT id FROM log WHERE stored_at_ms < $1 ORDER BY stored_at_ms LIMIT ${SLICE_ENTRIES}`;
    const params = [asInteger(this.#clock.cutoffMs(maxAgeMs))];
    for (let removed = 0; ;) {
      const prunedEntries = (await select<[id: number]>(this.#database, { sql, params })).flat();
      if (prunedEntries.length === 0) return removed;
      await this.#database.write({ ...emptyBatch(), prunedEntries });
      removed += prunedEntries.length;
    }
  }

  async #pruneByCount(maxTasks: number): Promise<number> {
    if (this.#endedAtMost <= maxTasks) return 0;
    const endedBefore = this.#endedByCommits;
    const sql = 'SELECT job_id, sum(tasks) FROM history GROUP BY job_id';
    const counts = new Map(await select<[jobId: number, tasks: number]>(this.#database, { sql }));
    let total = [...counts.values()].reduce((sum, tasks) => sum + tasks, 0);
    this.#endedAtMost = total + this.#endedByCommits - endedBefore;
    if (total <= maxTasks) return 0;

    const target = maxTasks - Math.floor(maxTasks * HEADROOM);
    let removed = 0;
    for (const kept of [KEPT_PER_JOB, 0]) {
      if (total <= target) break;
      removed += await this.#sweep(Infinity, ([, , , jobId, tasks]) => {
        if (total <= target) return 'stop';
        const left = (counts.get(jobId) ?? 0) - tasks;
        if (left < kept) return 'keep';
        counts.set(jobId, left);
        total -= tasks;
        return 'remove';
      });
    }
    return removed;
  }

  /** Walks the history from its oldest end. */
  async #sweep(endedBeforeMs: number, judge: (row: HistoryRow) => 'remove' | 'keep' | 'stop'): Promise<number> {
    const sql = `SELECT ended_at_ms, launch, slots, job_id, tasks FROM history
                 WHERE (ended_at_ms, launch, slots) > ($1, $2, $3) AND ended_at_ms < $4
                 ORDER BY ended_at_ms, launch, slots LIMIT ${SLICE_ROWS}`;
    const before = asInteger(endedBeforeMs);
    let after = [Number.MIN_SAFE_INTEGER, 0, 0];
    let removed = 0;
    for (let more = true; more;) {
      const rows = await select<HistoryRow>(this.#database, { sql, params: [...after, before] });
      const batch = emptyBatch();
      let tasks = 0;
      more = rows.length === SLICE_ROWS;
      for (const row of rows) {
        const verdict = judge(row);
        if (verdict === 'stop') more = false;
        if (verdict !== 'remove') continue;
        batch.pruned.push([row[1], row[2]]);
        tasks += row[4];
      }
      if (tasks > 0) await this.#database.write(batch);
      this.#endedAtMost -= tasks;
      removed += tasks;
      after = rows.at(-1)?.slice(0, 3) ?? after;
    }
    return removed;
  }
}

/** A database compares its integers with neither a fraction nor an infinity. */
function asInteger(atMs: number): number {
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Math.ceil(atMs), Number.MAX_SAFE_INTEGER));
}
