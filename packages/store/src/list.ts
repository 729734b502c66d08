// Lists a job's tasks, a page of launches at a time.
import type { TaskRecord } from '@paceline/planner';
import { select, type Reader, type Statement } from './database.js';
import { HISTORY, LIVE, NO_HISTORY, selectPage, taskDecoder, type PageRow } from './launch-rows.js';
import { statePattern } from './task-text.js';
import type { TaskQuery } from './types.js';

const MAX_PAGE_LAUNCHES = 1000;

export async function listTasks(reader: Reader, query: TaskQuery): Promise<TaskRecord[]> {
  const { instance, limit, beforeRun = Number.MAX_SAFE_INTEGER } = query;
  const found: TaskRecord[] = [];
  if (query.states?.length === 0) return found;
  const tasksOf = taskDecoder();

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
