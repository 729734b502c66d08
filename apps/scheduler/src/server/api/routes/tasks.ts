import { taskView } from '@paceline/planner';
import type { Api, ApiContext } from '../context.js';
import { sendPage } from '../pages.js';
import { page, PROBLEMS } from '../schemas/common.js';
import { logs, task } from '../schemas/jobs.js';
import {
  flagParameter,
  integerParameter,
  jobParams,
  listParameter,
  logsQuery,
  pageQuery,
} from '../schemas/requests.js';
import { TASK_STATES } from '../schemas/words.js';
import { readTaskLog } from '../task-log.js';
import type { Turns } from '../turns.js';

export function addTaskRoutes(api: Api, context: ApiContext, turns: Turns): void {
  const { engine, store } = context;
  api.get(
    '/v1/jobs/:name/tasks',
    {
      schema: {
        summary: "List a job's tasks, newest first",
        params: jobParams,
        querystring: pageQuery.extend({
          after: integerParameter(0).optional().describe('The `next` of the page before.'),
          instance: integerParameter(0).optional(),
          state: listParameter(TASK_STATES).optional(),
          ended: flagParameter.optional(),
        }),
        response: { 200: page(task), ...PROBLEMS },
      },
    },
    async ({ params, query }, reply) => {
      const { limit, after: beforeRun, instance, state: states, ended } = query;
      const jobId = await engine.read((views) => views.jobId(params.name));
      // One more than the page, to learn whether another follows.
      const found = await store.listTasks({ jobId, instance, states, ended, beforeRun, limit: limit + 1 });
      const next = found.length > limit ? String(found[limit - 1]?.run) : undefined;
      return sendPage(reply, turns, { items: found.slice(0, limit), next }, (record) => taskView(record));
    },
  );

  api.get(
    '/v1/jobs/:name/logs',
    {
      schema: {
        summary: "Read a part of a task's output from its agent. By default the task is the job's newest",
        params: jobParams,
        querystring: logsQuery,
        response: { 200: logs, ...PROBLEMS },
      },
    },
    ({ params, query }) => readTaskLog(context, params.name, query),
  );
}
