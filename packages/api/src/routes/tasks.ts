import { MAX_LOGS_PER_PAGE } from '../instances.js';
import { route } from './route.js';

export const TASK_ROUTES = {
  listTasks: route('GET', '/v1/jobs/:name/tasks', 'read', {
    summary: "Lists a job's live and ended tasks, newest first.",
    request: ({ tasksQuery }) => ({ query: tasksQuery }),
    response: ({ page, task }) => page(task),
  }),
  listAllTasks: route('GET', '/v1/tasks', 'read', {
    summary: 'Lists the tasks of all jobs, newest first. `host` or `agentId` keeps those of one machine.',
    request: ({ tasksQuery }) => ({ query: tasksQuery }),
    response: ({ page, task }) => page(task),
  }),
  readLog: route('GET', '/v1/jobs/:name/logs', 'read', {
    summary: "Gives a part of a task's `stdout` or `stderr`, in base64. By default the task is the job's newest.",
    request: ({ z, integer, logPartQuery }) => ({
      query: logPartQuery.extend({
        instance: integer(0).optional().describe("Read this instance's newest task."),
        taskId: z.string().max(256).optional().describe('Read this very task.'),
      }),
    }),
    response: ({ logs }) => logs,
  }),
  listLogs: route('GET', '/v1/jobs/:name/logs/instances', 'read', {
    summary: 'Gives such a part for each of several instances, or why it cannot be read.',
    request: ({ newestFirstQuery, integer, instanceList, logPartQuery }) => ({
      query: logPartQuery.extend({
        instance: instanceList.optional(),
        limit: integer(1, MAX_LOGS_PER_PAGE).default(MAX_LOGS_PER_PAGE),
        after: newestFirstQuery.shape.after,
      }),
    }),
    response: ({ page, instanceLog }) => page(instanceLog),
  }),
};
