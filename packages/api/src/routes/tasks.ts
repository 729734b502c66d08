import { MAX_LOG_BYTES, TASK_STATES } from '../vocabulary.js';
import { route } from './route.js';

export const TASK_ROUTES = {
  listTasks: route('GET', '/v1/jobs/:name/tasks', 'read', {
    summary: "Lists a job's live and ended tasks, newest first.",
    request: ({ newestFirstQuery, integer, someOf, flag }) => ({
      query: newestFirstQuery.extend({ instance: integer(0).optional(), state: someOf(TASK_STATES), ended: flag }),
    }),
    response: ({ page, task }) => page(task),
  }),
  readLog: route('GET', '/v1/jobs/:name/logs', 'read', {
    summary: "Gives a part of a task's `stdout` or `stderr`, in base64. By default the task is the job's newest.",
    request: ({ z, integer, flag }) => ({
      query: z.strictObject({
        instance: integer(0).optional().describe("Read this instance's newest task."),
        previous: flag.describe('Read the task before that one.'),
        taskId: z.string().max(256).optional().describe('Read this very task.'),
        stream: z.enum(['stdout', 'stderr']).default('stdout'),
        offset: integer(Number.MIN_SAFE_INTEGER).default(0).describe('Below 0, it counts from the end.'),
        length: integer(0, MAX_LOG_BYTES).default(MAX_LOG_BYTES),
      }),
    }),
    response: ({ logs }) => logs,
  }),
};
