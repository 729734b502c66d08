// Lists tasks, a page of launches at a time. A host or an agent is searched for in the launches' text, since an index
// would slow every launch.
import type { TaskRecord } from '@paceline/planner';
import { select, type Reader, type Statement } from './database.js';
import { HISTORY, LIVE, NO_HISTORY, selectPage, taskDecoder, type PageRow } from './launch-rows.js';
import { placePattern, statePattern } from './task-text.js';
import type { TaskQuery } from './types.js';

const MAX_PAGE_LAUNCHES = 1000;

export async function listTasks(reader: Reader, query: TaskQuery): Promise<TaskRecord[]> {
  const { limit, beforeRun = Number.MAX_SAFE_INTEGER } = query;
  const found: TaskRecord[] = [];
  if (query.states?.length === 0) return found;
  const tasksOf = taskDecoder();

  // A launch holds from one task to dozens, so pages start small and grow. A search may read the whole table for
  // each page, so its first page is large enough.
  let launches = placesOf(query).length > 0 ? limit : Math.ceil(limit / 16);
  for (let before = beforeRun; found.length < limit; launches *= 4) {
    launches = Math.min(launches, MAX_PAGE_LAUNCHES);
    const rows = await select<PageRow>(reader, matchingLaunches(query, before, launches));
    for (const row of rows) {
      for (const task of tasksOf(row).reverse()) {
        if (task.run >= beforeRun || !isAskedFor(task, query)) continue;
        if (found.push(task) >= limit) return found;
      }
      before = row[0];
    }
    if (rows.length < launches) break;
  }
  return found;
}

function placesOf({ hostname, agentId }: TaskQuery): string[] {
  return [agentId, hostname].filter((place) => place !== undefined);
}

function isAskedFor(task: TaskRecord, query: TaskQuery): boolean {
  const { instance = task.instance, hostname = task.hostname, agentId = task.agentId } = query;
  return task.instance === instance && task.hostname === hostname && task.agentId === agentId;
}

function matchingLaunches(query: TaskQuery, before: number, limit: number): Statement {
  const { jobId, instance, states, ended } = query;
  const params: (string | number)[] = [];
  const param = (value: string | number): string => `$${params.push(value)}`;
  const likes = [...new Set(states)].map((state) => `status LIKE ${param(statePattern(state))}`);
  const inStates = likes.length === 0 ? '' : `AND (${likes.join(' OR ')})`;
  const live = ended === true ? 'FROM live WHERE 1 = 0' : `${LIVE} ${inStates}`;
  const history = ended === false ? NO_HISTORY : `${HISTORY} ${inStates}`;
  const inPlaces = placesOf(query).map((place) => `AND body LIKE ${param(placePattern(place))} ESCAPE '!'`);
  // The live tasks are mostly few beside the history, so without a job they are the shortest way to their launches.
  const ofAllJobs = ended === false ? 'AND first_run IN (SELECT run - slot FROM live)' : '';
  const sql = `${selectPage(live, history)}
    WHERE first_run < ${param(before)} ${jobId === undefined ? ofAllJobs : `AND job_id = ${param(jobId)}`}
      ${inPlaces.join(' ')}
      ${instance === undefined ? '' : `AND ${param(instance)} BETWEEN min_instance AND max_instance`}
      AND coalesce((SELECT 1 ${history} LIMIT 1), (SELECT 1 ${live} LIMIT 1)) = 1
    ORDER BY first_run DESC LIMIT ${param(limit)}`;
  return { sql, params };
}
