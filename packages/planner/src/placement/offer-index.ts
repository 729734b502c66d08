import type { Room } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import type { Cluster } from '../cluster/cluster.js';
import type { TaskTable } from '../tasks/task-table.js';
import { FitTree } from './fit-tree.js';
import { sizesOfRoom } from './pending-group.js';

/** What one agent offers to one role, less what has been reserved of it. */
export interface AgentOffers {
  readonly agent: Agent;
  readonly role: string;
  readonly room: Room;
  readonly isOnGpuAgent: boolean;
  readonly ticket: number;
  sizes: readonly number[];
}

/** Hardly any task can do without cpus. Mesos offers such leftovers again, despite any filter, once cpus come free. */
export function hasNoCpus({ room }: AgentOffers): boolean {
  return room.scalarMilli('cpus') + room.revocableCpusMilli === 0;
}

/** The held offers, indexed by what is free, with GPU agents apart from the rest. */
export class OfferIndex {
  readonly plain = new FitTree<AgentOffers>();
  readonly withGpus = new FitTree<AgentOffers>();
  /** Those that have yet to be tried against the work that was already waiting. */
  readonly fresh = new Set<AgentOffers>();
  readonly #cluster: Cluster;
  readonly #tasks: TaskTable;
  readonly #byAgent = new Map<Agent, readonly AgentOffers[]>();
  #tickets = 0;

  constructor(cluster: Cluster, tasks: TaskTable) {
    this.#cluster = cluster;
    this.#tasks = tasks;
  }

  get size(): number {
    return this.plain.size + this.withGpus.size;
  }

  catchUp(): void {
    for (const agent of this.#cluster.takeAgentsWithChangedOffers()) {
      for (const offers of this.#byAgent.get(agent) ?? []) this.drop(offers);
      const held = agent.takesTasks ? this.#cluster.pool.offersOn(agent.info.id) : [];
      const byRole: AgentOffers[] = [];
      for (const { role } of held)
        if (!byRole.some((other) => other.role === role)) byRole.push(this.#add(agent, role));
      if (byRole.length === 0) this.#byAgent.delete(agent);
      else this.#byAgent.set(agent, byRole);
    }
  }

  /** For offers that have changed, or are about to be declined. */
  drop(offers: AgentOffers): void {
    this.#treeOf(offers).delete(offers);
    this.fresh.delete(offers);
  }

  /** Call after taking from the room. */
  resize(offers: AgentOffers): void {
    offers.sizes = sizesOfRoom(offers.room);
    const freeCpusMilli = offers.sizes[0] ?? 0;
    this.#treeOf(offers).set(offers, [freeCpusMilli, offers.ticket], offers.sizes);
  }

  markAllChanged(): void {
    for (const agent of this.#byAgent.keys()) this.#cluster.markOffersChanged(agent);
  }

  #add(agent: Agent, role: string): AgentOffers {
    const room = agent.roomOf(this.#cluster.pool.available(agent.info.id, role), this.#tasks.on(agent).staticPorts);
    const offers = { agent, role, room, isOnGpuAgent: agent.hasGpus, ticket: this.#tickets++, sizes: [] };
    this.resize(offers);
    this.fresh.add(offers);
    return offers;
  }

  #treeOf(offers: AgentOffers): FitTree<AgentOffers> {
    return offers.isOnGpuAgent ? this.withGpus : this.plain;
  }
}
