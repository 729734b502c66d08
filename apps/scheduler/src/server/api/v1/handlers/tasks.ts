import type { TASK_ROUTES } from '@paceline/api';
import { parseTaskId } from '@paceline/taskbuilder';
import type { Handlers } from '../rights.js';

export const taskHandlers: Handlers<typeof TASK_ROUTES> = {
  async listTasks({ name, query: { limit, after, instance, state: states, ended } }, { listTasks }) {
    const beforeRun = after === undefined ? undefined : Number(after);
    // One more than the page, to learn whether another follows.
    const found = await listTasks(name, { instance, states, ended, beforeRun, limit: limit + 1 });
    const last = found.length > limit ? found[limit - 1] : undefined;
    return { items: found.slice(0, limit), next: last && String(parseTaskId(last.taskId)?.run) };
  },

  readLog: ({ name, query }, { readTaskLog }) => readTaskLog(name, query),
};
