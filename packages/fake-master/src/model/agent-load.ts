import type { Pool } from '../resources/pool.js';
import { isTerminal } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Framework } from './framework.js';
import type { Filter, InverseOffer, Offer } from './offer.js';
import type { Executor, Task } from './task.js';

/** What runs on an agent, and what is offered or refused of it. */
export class AgentLoad {
  readonly tasks = new Set<Task>();
  executors: Executor[] = [];
  readonly offers = new Set<Offer>();
  /** What the rival holds, and what has yet to return from tasks that have ended. */
  readonly withheld = new Set<{ readonly role: string; readonly resources: Pool }>();
  filters: Filter[] = [];
  inverseOffers: InverseOffer[] = [];
  readonly #agent: Agent;

  constructor(agent: Agent) {
    this.#agent = agent;
  }

  executorOf(framework: Framework, id: string): Executor | undefined {
    return this.executors.find((executor) => executor.framework === framework && executor.id === id);
  }

  /** Works out what is free from what really runs, as a master does when an agent registers again. */
  recount(): void {
    const free = this.#agent.total.copy();
    for (const task of this.tasks) {
      task.isCharged = !isTerminal(task.state);
      if (task.isCharged) free.take(task.resources);
    }
    for (const { resources } of [...this.executors, ...this.offers, ...this.withheld]) free.take(resources);
    this.#agent.free = free;
  }
}
