import type Sqlite from 'better-sqlite3';

/** Each function takes the runs from `first` up to, but without, `end`. */
export interface LiveTable {
  add(first: number, end: number, status: string): void;
  change(first: number, end: number, status: string): void;
  moveToHistory(first: number, end: number, status: string, endedAtMs: number): void;
}

const SLOTS = '((1 << tasks) - 1) << slot';

/** A task that changes alone soon has a row of its own. So a range is first tried as one row, which needs no split. */
export function prepareLive(db: Sqlite.Database): LiveTable {
  const addRow = db.prepare('INSERT OR FAIL INTO live VALUES (?, ?, ?, ?)');
  const findRowAcross = db
    .prepare<[number, number], [run: number, slot: number, status: string, tasks: number]>(
      'SELECT * FROM live WHERE run = (SELECT max(run) FROM live WHERE run < ?) AND run + tasks > ?',
    )
    .raw();
  const shortenRow = db.prepare('UPDATE OR FAIL live SET tasks = ? WHERE run = ?');
  const changeRow = db.prepare('UPDATE OR FAIL live SET status = ? WHERE run = ? AND tasks = ?');
  const changeRows = db.prepare('UPDATE OR FAIL live SET status = ? WHERE run >= ? AND run < ?');
  const copyRow = db.prepare(`
    INSERT OR FAIL INTO history SELECT first_run, ${SLOTS}, job_id, tasks, ?, ?
    FROM live CROSS JOIN launches ON first_run = run - slot WHERE run = ? AND tasks = ?`);
  const copyRows = db.prepare(`
    INSERT OR FAIL INTO history SELECT first_run, sum(${SLOTS}), job_id, sum(tasks), @endedAtMs, @status
    FROM launches CROSS JOIN live ON run BETWEEN max(first_run, @first) AND min(last_run, @last)
      AND run - slot = first_run
    WHERE first_run BETWEEN (SELECT min(run - slot) FROM live WHERE run BETWEEN @first AND @last) AND @last
    GROUP BY first_run`);
  const removeRows = db.prepare('DELETE FROM live WHERE run >= ? AND run < ?');

  /** Afterwards no row has tasks on both sides of the bound. */
  function split(bound: number): void {
    const row = findRowAcross.get(bound, bound);
    if (row === undefined) return;
    const [run, slot, status, tasks] = row;
    const kept = bound - run;
    shortenRow.run(kept, run);
    addRow.run(bound, slot + kept, status, tasks - kept);
  }

  return {
    add(first, end, status) {
      addRow.run(first, 0, status, end - first);
    },
    change(first, end, status) {
      if (changeRow.run(status, first, end - first).changes > 0) return;
      split(first);
      split(end);
      changeRows.run(status, first, end);
    },
    moveToHistory(first, end, status, endedAtMs) {
      if (copyRow.run(endedAtMs, status, first, end - first).changes === 0) {
        split(first);
        split(end);
        copyRows.run({ first, last: end - 1, endedAtMs, status });
      }
      removeRows.run(first, end);
    },
  };
}
