import type { Agent } from '../cluster/agent.js';
import type { TaskTable } from './task-table.js';
import type { Task } from './task.js';

/**
 * Finds every task of some agents. An index would cost each launch, so this searches all tasks, and keeps what it found
 * for as long as that accounts for the agent's count. A draining agent gets no new tasks, so one search serves it.
 */
export class TasksByAgent {
  readonly #needs: { readonly tasks: TaskTable };
  readonly #found = new WeakMap<Agent, Task[]>();

  constructor(needs: { readonly tasks: TaskTable }) {
    this.#needs = needs;
  }

  /** Those in doubt are included. One whose launch is still being built may be missing. */
  on(agents: Iterable<Agent>): Task[] {
    const { tasks } = this.#needs;
    const lists: Task[][] = [];
    const sought = new Map<Agent, Task[]>();
    for (const agent of agents) {
      const { count, ofServices } = tasks.on(agent);
      const known = this.#found.get(agent)?.filter(({ fate }) => fate !== 'ended') ?? [];
      const list = known.length === count ? known : ofServices.size === count ? [...ofServices] : [];
      if (list.length < count) sought.set(agent, list);
      this.#found.set(agent, list);
      lists.push(list);
    }
    if (sought.size > 0) for (const task of tasks.stored.values()) sought.get(task.agent)?.push(task);
    return lists.flat();
  }
}
