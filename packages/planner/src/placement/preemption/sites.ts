// Where victims might be. An index of tasks by agent would cost each launch, so a search makes its own.
import type { Agent } from '../../cluster/agent.js';
import type { Sliced } from '../../records/slices.js';
import type { TaskTable } from '../../tasks/task-table.js';
import type { Task } from '../../tasks/task.js';
import type { Site } from './appraisal.js';

/** Filing this many tasks takes about as long as appraising ten. */
const TASKS_PER_SLICE = 200;

/** Every agent, with its tasks. */
export function* findSites(agents: Iterable<Agent>, tasks: TaskTable): Sliced<Site[]> {
  const byAgent = new Map<Agent, Task[]>([...agents].map((agent) => [agent, []]));
  let count = 0;
  // Tasks may be launched as fast as they are filed.
  const most = tasks.stored.size;
  for (const task of tasks.stored.values()) {
    byAgent.get(task.agent)?.push(task);
    if (++count >= most) break;
    if (count % TASKS_PER_SLICE === 0) yield;
  }
  return [...byAgent].map(([agent, own]) => ({ agent, tasks: own }));
}

/** Pauses for as long as appraising the site is worth. */
export function* pauseAfter({ tasks }: Site): Sliced {
  for (let left = tasks.length; left >= 0; left -= 10) yield;
}
