// Reads tasks a page of launches at a time. Subqueries stand where joins might, because they leave
// PostgreSQL no bad plan to pick when its statistics trail a storm.
import type { TaskRecord } from '@paceline/planner';
import { select, type Reader, type Statement } from './database.js';
import { decodeLaunch, slotsIn, statePattern, statusDecoder } from './task-text.js';
import type { TaskQuery } from './types.js';

/** `live` has a line `<slot> <status>` for each task, and `ended` a line `<slots> <status>` for each row. */
export type PageRow = [firstRun: number, jobId: number, body: string, live: string | null, ended: string | null];

const MAX_PAGE_LAUNCHES = 1000;
/** The range finds the rows. The slot tells whose they are, since launches that release 0.1.0 stored may overlap. */
export const LIVE = 'FROM live WHERE run BETWEEN first_run AND last_run AND run - slot = first_run';
export const HISTORY = 'FROM history WHERE launch = first_run';
export const NO_HISTORY = "FROM (SELECT 0 AS slots, '' AS status) AS no_history WHERE 1 = 0";

export async function listTasks(reader: Reader, query: TaskQuery): Promise<TaskRecord[]> {
  const { instance, limit, beforeRun = Number.MAX_SAFE_INTEGER } = query;
  const found: TaskRecord[] = [];
  if (query.states?.length === 0) return found;

  // A launch holds from one task to dozens, so pages start small and grow.
  let launches = Math.ceil(limit / 16);
  for (let before = beforeRun; found.length < limit; launches *= 4) {
    launches = Math.min(launches, MAX_PAGE_LAUNCHES);
    const rows = await select<PageRow>(reader, matchingLaunches(query, before, launches));
    for (const row of rows) {
      for (const task of tasksOf(row).reverse()) {
        if (task.run >= beforeRun || (instance !== undefined && task.instance !== instance)) continue;
        if (found.push(task) >= limit) return found;
      }
      before = row[0];
    }
    if (rows.length < launches) break;
  }
  return found;
}

export function selectPage(live: string, history: string): string {
  return `SELECT first_run, job_id, body,
            (SELECT string_agg(slot || ' ' || status, '\n') ${live}),
            (SELECT string_agg(slots || ' ' || status, '\n') ${history})
          FROM launches`;
}

function matchingLaunches({ jobId, instance, states, ended }: TaskQuery, before: number, limit: number): Statement {
  const params: (string | number)[] = [];
  const param = (value: string | number): string => `$${params.push(value)}`;
  const likes = [...new Set(states)].map((state) => `status LIKE ${param(statePattern(state))}`);
  const inStates = likes.length === 0 ? '' : `AND (${likes.join(' OR ')})`;
  const live = ended === true ? 'FROM live WHERE 1 = 0' : `${LIVE} ${inStates}`;
  const history = ended === false ? NO_HISTORY : `${HISTORY} ${inStates}`;
  const sql = `${selectPage(live, history)}
    WHERE job_id = ${param(jobId)} AND first_run < ${param(before)}
      ${instance === undefined ? '' : `AND ${param(instance)} BETWEEN min_instance AND max_instance`}
      AND coalesce((SELECT 1 ${history} LIMIT 1), (SELECT 1 ${live} LIMIT 1)) = 1
    ORDER BY first_run DESC LIMIT ${param(limit)}`;
  return { sql, params };
}

export function tasksOf([firstRun, jobId, body, live, ended]: PageRow): TaskRecord[] {
  const makeTask = decodeLaunch(firstRun, jobId, body);
  const liveStatusOf = statusDecoder(false);
  const endedStatusOf = statusDecoder(true);
  const tasks = numberedLines(live).map(([slot, text]) => makeTask(firstRun + slot, liveStatusOf(text)));
  for (const [slots, text] of numberedLines(ended)) {
    const status = endedStatusOf(text);
    for (const slot of slotsIn(slots)) tasks.push(makeTask(firstRun + slot, status));
  }
  return tasks.sort((a, b) => a.run - b.run);
}

function numberedLines(lines: string | null): [number, string][] {
  return (lines?.split('\n') ?? []).map((line) => {
    const space = line.indexOf(' ');
    return [Number(line.slice(0, space)), line.slice(space + 1)];
  });
}
