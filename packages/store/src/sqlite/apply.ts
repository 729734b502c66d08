import Sqlite from 'better-sqlite3';
import type { Batch } from '../batch.js';
import { CLASH_TEXT } from '../task-text.js';
import { prepareLive } from './live.js';
import { prepareLog } from './log.js';

const UNUSED = `NOT EXISTS (SELECT 1 FROM live WHERE run BETWEEN first_run AND last_run)
                AND NOT EXISTS (SELECT 1 FROM history WHERE launch = first_run)`;

/** Returns a function that applies a batch inside the caller's transaction. */
export function prepareApply(db: Sqlite.Database): (batch: Batch) => void {
  // OR FAIL spares SQLite a journal for undoing one statement. Any failure undoes the whole transaction anyway.
  const putRecord = db.prepare(
    'INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body',
  );
  const removeRecord = db.prepare('DELETE FROM records WHERE job_id = ? AND kind = ? AND key = ?');
  // Stored launches do not overlap, so only the last one that starts by a run can reach into a range that ends there.
  const findOverlap = db
    .prepare<[number, number], [firstRun: number, jobId: number, body: string]>(
      `SELECT first_run, job_id, body FROM launches
       WHERE first_run = (SELECT max(first_run) FROM launches WHERE first_run <= ?) AND last_run >= ?`,
    )
    .raw();
  const findHighestRun = db
    .prepare<[], number>('SELECT last_run FROM launches ORDER BY first_run DESC LIMIT 1')
    .pluck();
  const addLaunch = db.prepare('INSERT OR FAIL INTO launches VALUES (?, ?, ?, ?, ?, ?)');
  const live = prepareLive(db);
  const log = prepareLog(db);
  const removeJob = [
    'DELETE FROM records WHERE job_id = ?',
    'DELETE FROM history WHERE launch IN (SELECT first_run FROM launches WHERE job_id = ?)',
    `DELETE FROM launches WHERE job_id = ? AND ${UNUSED}`,
  ].map((sql) => db.prepare(sql));
  const removeHistory = db.prepare('DELETE FROM history WHERE launch = ? AND slots = ?');
  const removeLaunch = db.prepare(`DELETE FROM launches WHERE first_run = ? AND ${UNUSED}`);

  return (batch) => {
    for (const [jobId, kind, key, body] of batch.records) {
      if (body === null) removeRecord.run(jobId, kind, key);
      else putRecord.run(jobId, kind, key, body);
    }
    // Runs nearly always ascend, which spares each launch of a storm its look-up.
    let highestRun = batch.launches.length > 0 ? (findHighestRun.get() ?? -1) : -1;
    for (const [firstRun, lastRun, jobId, minInstance, maxInstance, body, status, isAdopted] of batch.launches) {
      const stored = firstRun > highestRun ? undefined : findOverlap.get(lastRun, firstRun);
      highestRun = Math.max(highestRun, lastRun);
      if (stored === undefined) {
        addLaunch.run(firstRun, lastRun, jobId, minInstance, maxInstance, body);
        live.add(firstRun, lastRun + 1, status);
      } else if (!isAdopted && (stored[0] !== firstRun || stored[1] !== jobId || stored[2] !== body)) {
        throw new Sqlite.SqliteError(`run ${Math.max(firstRun, stored[0])} ${CLASH_TEXT}`, 'SQLITE_CONSTRAINT');
      }
    }
    for (const [status, endedAtMs, bounds] of batch.changes) {
      for (let index = 0; index < bounds.length; index += 2) {
        const first = bounds[index] as number;
        const end = bounds[index + 1] as number;
        if (endedAtMs === null) live.change(first, end, status);
        else live.moveToHistory(first, end, status, endedAtMs);
      }
    }
    for (const jobId of batch.removedJobs) for (const statement of removeJob) statement.run(jobId);
    for (const [launch, slots] of batch.pruned) {
      removeHistory.run(launch, slots);
      removeLaunch.run(launch);
    }
    for (const row of batch.entries) log.put(row);
    for (const id of batch.prunedEntries) log.remove(id);
  };
}
