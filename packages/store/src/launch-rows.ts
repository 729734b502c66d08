// Reads a launch and its tasks as one row. Subqueries stand where joins might, because they leave
// PostgreSQL no bad plan to pick when its statistics trail a storm.
import type { TaskRecord, TaskStatus } from '@paceline/planner';
import { decodeLaunch, slotsIn, SLOTS_PER_LAUNCH, statusDecoder } from './task-text.js';

/** `live` has a line `<slot> <tasks> <status>` for each of its rows, and `ended` a line `<slots> <status>`. */
export type PageRow = [firstRun: number, jobId: number, body: string, live: string | null, ended: string | null];

/** The range finds the rows. The slot tells whose they are, since launches that release 0.1.0 stored may overlap. */
export const LIVE = 'FROM live WHERE run BETWEEN first_run AND last_run AND run - slot = first_run';
export const HISTORY = 'FROM history WHERE launch = first_run';
export const NO_HISTORY = "FROM (SELECT 0 AS slots, '' AS status) AS no_history WHERE 1 = 0";

/**
 * A store of format 1 can be read before it is migrated. Its `live` has no column `tasks`, so there the name means the
 * column outside the subquery, and each row stands for one task.
 */
export function selectPage(live: string, history: string): string {
  return `SELECT first_run, job_id, body,
            (SELECT string_agg(slot || ' ' || tasks || ' ' || status, '\n') ${live}),
            (SELECT string_agg(slots || ' ' || status, '\n') ${history})
          FROM launches, (SELECT 1 AS tasks) AS format_1`;
}

/** Returns a function that gives a row's tasks, in the order of their runs. Equal statuses share one object. */
export function taskDecoder(): (row: PageRow) => TaskRecord[] {
  const liveStatusOf = statusDecoder(false);
  const endedStatusOf = statusDecoder(true);
  return ([firstRun, jobId, body, live, ended]) => {
    const statuses = new Array<TaskStatus | undefined>(SLOTS_PER_LAUNCH);
    for (const line of live?.split('\n') ?? []) {
      const tasksAt = line.indexOf(' ') + 1;
      const statusAt = line.indexOf(' ', tasksAt) + 1;
      const first = Number(line.slice(0, tasksAt));
      statuses.fill(liveStatusOf(line.slice(statusAt)), first, first + Number(line.slice(tasksAt, statusAt)));
    }
    for (const line of ended?.split('\n') ?? []) {
      const statusAt = line.indexOf(' ') + 1;
      const status = endedStatusOf(line.slice(statusAt));
      for (const slot of slotsIn(Number(line.slice(0, statusAt)))) statuses[slot] = status;
    }
    return decodeLaunch(firstRun, jobId, body, statuses);
  };
}
