import { MAX_LOGS_PER_PAGE } from '../instances.js';
import { MAX_USAGE_PER_PAGE } from '../vocabulary.js';
import { route } from './route.js';

/** Each takes a look into the store. */
const MAX_FAILURES_PER_PAGE = 1000;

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
  listFailedInstances: route('GET', '/v1/jobs/:name/failures', 'read', {
    summary: "Lists a batch job's instances that failed for good, by number, and counts them by cause.",
    request: ({ z, newestFirstQuery, integer }) => ({
      query: newestFirstQuery.extend({
        limit: integer(1, MAX_FAILURES_PER_PAGE).default(100),
        execution: integer(1).optional().describe('By default the present one.'),
        cause: z.string().max(64).optional().describe('Only those of the cause with this `id`.'),
      }),
    }),
    response: ({ failedInstances }) => failedInstances,
  }),
  readLog: route('GET', '/v1/jobs/:name/logs', 'read', {
    summary: "Gives a part of a task's `stdout` or `stderr`, in base64. By default, of the job's newest live task.",
    request: ({ z, integer, logPartQuery }) => ({
      query: logPartQuery.extend({
        instance: integer(0).optional().describe("Read this instance's live task, or else the one that ended last."),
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
  listUsage: route('GET', '/v1/jobs/:name/usage', 'read', {
    summary: "Lists the cpus and memory that a job's live tasks use, newest first. It takes a second to measure.",
    request: ({ newestFirstQuery, integer }) => ({
      query: newestFirstQuery.extend({
        limit: integer(1, MAX_USAGE_PER_PAGE).default(100),
        instance: integer(0).optional(),
      }),
    }),
    response: ({ page, taskUsage }) => page(taskUsage),
  }),
  listFiles: route('GET', '/v1/jobs/:name/files', 'read', {
    summary: "Lists a folder of a task's sandbox, by name. A read token sees only `stdout` and `stderr`.",
    request: ({ sandboxQuery, searchQuery: { shape } }) => ({
      query: sandboxQuery.extend({ limit: shape.limit, after: shape.after }),
    }),
    response: ({ files }) => files,
  }),
  downloadFile: route('GET', '/v1/jobs/:name/files/content', 'read', {
    summary: "Sends a file of a task's sandbox. A read token gets only `stdout` and `stderr`.",
    request: ({ sandboxQuery, integer }) => ({
      query: sandboxQuery.extend({ offset: integer(0).default(0).describe('Leave out this many bytes at the start.') }),
    }),
    response: ({ z }) => z.string().describe('The bytes of the file, up to the size that it had at the request.'),
    contentType: 'application/octet-stream',
    isStream: true,
  }),
};
