import type { Pool } from '../resources/pool.js';
import { isTerminal } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Framework } from './framework.js';
import type { Filter, InverseOffer, Offer } from './offer.js';
import type { OpenOperation } from './operation.js';
import type { Executor, Task } from './task.js';

/** What runs on an agent, and what is offered or refused of it. */
export class AgentLoad {
  readonly tasks = new Set<Task>();
  executors: Executor[] = [];
  readonly offers = new Set<Offer>();
  /** What the rival holds, and what has yet to return from tasks that have ended. */
  readonly withheld = new Set<{ readonly role: string; readonly resources: Pool }>();
  readonly operations = new Set<OpenOperation>();
  filters: Filter[] = [];
  inverseOffers: InverseOffer[] = [];
  readonly #agent: Agent;

  constructor(agent: Agent) {
    this.#agent = agent;
  }

  executorOf(framework: Framework, id: string): Executor | undefined {
    return this.executors.find((executor) => executor.framework === framework && executor.id === id);
  }

  /** Whether the master counts these resources to a task or an executor. */
  isInUse(resources: Pool): boolean {
    const users = [...this.executors, ...[...this.tasks].filter(({ isCharged }) => isCharged)];
    return users.some((user) => user.resources.contains(resources));
  }

  /** The tasks that really have these resources, themselves or through their executor. */
  liveTaskIdsWith(resources: Pool): string[] {
    return [...this.tasks]
      .filter(({ hasArrived, state }) => hasArrived && !isTerminal(state))
      .filter((task) => task.resources.contains(resources) || task.executor?.resources.contains(resources))
      .map(({ id }) => id);
  }

  /** An executor that was sent into a partition may have reservations that were lost too, and must not free them. */
  releaseUnarrivedExecutors(): void {
    for (const { tasks, resources } of this.executors) {
      if (![...tasks].some(({ hasArrived }) => hasArrived)) resources.subtract(resources.copy());
    }
  }

  /** Works out what is free from what really runs, as a master does when an agent registers again. */
  recount(): void {
    const free = this.#agent.total.copy();
    for (const task of this.tasks) {
      task.isCharged = task.hasArrived && !isTerminal(task.state);
      if (task.isCharged) free.take(task.resources);
    }
    for (const { resources } of [...this.executors, ...this.offers, ...this.withheld]) free.take(resources);
    this.#agent.free = free;
  }
}
