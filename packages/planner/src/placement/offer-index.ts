import { addTotals, NO_RESOURCES, type HeldOffer, type ResourceTotals } from '@paceline/core';
import type { Room } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import type { Cluster } from '../cluster/cluster.js';
import type { TaskTable } from '../tasks/task-table.js';
import { NO_EARMARKS, type Access, type Earmark, type EarmarkedRoom } from './earmarks/earmark.js';
import type { Kept } from './earmarks/kept-offers.js';
import { FitTree } from './fit-tree.js';
import type { NamedPorts } from './named-ports.js';
import { sizesOfRoom } from './pending-group.js';

/**
 * What one agent offers to one role, less what has been reserved of it. With earmarks there are two of these: all the
 * offers, for work that may use the earmarked room, and the others, which are open to any work.
 */
export interface AgentOffers extends EarmarkedRoom {
  readonly agent: Agent;
  readonly role: string;
  /** The ids of the earmarked offers that it leaves out. */
  readonly except: readonly string[] | undefined;
  readonly isOnGpuAgent: boolean;
  readonly ticket: number;
  sizes: readonly number[];
  /** The other of the two. They share offers, so a pass uses only one. */
  twin: AgentOffers | undefined;
  isDropped: boolean;
}

interface Needs {
  readonly cluster: Cluster;
  readonly tasks: TaskTable;
  readonly namedPorts: NamedPorts;
  readonly earmarks: { sortOffers(agent: Agent, held: readonly HeldOffer[]): readonly Kept[] };
}

export function roomOn(
  agent: Agent,
  totals: ResourceTotals,
  { tasks, namedPorts }: Pick<Needs, 'tasks' | 'namedPorts'>,
): Room {
  return agent.roomOf(totals, tasks.on(agent).staticPorts, namedPorts.ranges);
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
  readonly #needs: Needs;
  readonly #byAgent = new Map<Agent, readonly AgentOffers[]>();
  #tickets = 0;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  get size(): number {
    return this.plain.size + this.withGpus.size;
  }

  *all(): Generator<AgentOffers> {
    for (const ofAgent of this.#byAgent.values()) for (const offers of ofAgent) if (!offers.isDropped) yield offers;
  }

  /** Returns those that it has added. */
  catchUp(): AgentOffers[] {
    const { cluster, earmarks } = this.#needs;
    const added: AgentOffers[] = [];
    for (const agent of cluster.takeAgentsWithChangedOffers()) {
      for (const offers of this.#byAgent.get(agent) ?? []) this.drop(offers);
      const held = agent.takesTasks ? cluster.pool.offersOn(agent.info.id) : [];
      const allKept = earmarks.sortOffers(agent, held);
      const ofAgent: AgentOffers[] = [];
      for (const { role } of held) {
        if (ofAgent.some((other) => other.role === role)) continue;
        const room = roomOn(agent, cluster.pool.available(agent.info.id, role), this.#needs);
        const kept = allKept.find((one) => one.role === role);
        if (kept) ofAgent.push(...this.#addEarmarked(agent, room, held, kept));
        else ofAgent.push(this.#add(agent, role, room, 'open', NO_EARMARKS, undefined));
      }
      if (ofAgent.length === 0) this.#byAgent.delete(agent);
      else this.#byAgent.set(agent, ofAgent);
      for (const offers of ofAgent) added.push(offers);
    }
    return added;
  }

  /** For offers that have changed, or are about to be declined. */
  drop(offers: AgentOffers): void {
    offers.isDropped = true;
    this.#treeOf(offers).delete(offers);
    this.fresh.delete(offers);
  }

  dropOn(agent: Agent): void {
    for (const offers of this.#byAgent.get(agent) ?? []) this.drop(offers);
  }

  /** Call after taking from the room. */
  resize(offers: AgentOffers): void {
    offers.sizes = sizesOfRoom(offers.room);
    const freeCpusMilli = offers.sizes[0] ?? 0;
    this.#treeOf(offers).set(offers, [freeCpusMilli, offers.ticket], offers.sizes);
  }

  markAllChanged(): void {
    for (const agent of this.#byAgent.keys()) this.#needs.cluster.markOffersChanged(agent);
  }

  #addEarmarked(agent: Agent, room: Room, held: readonly HeldOffer[], kept: Kept): AgentOffers[] {
    const { tasks, namedPorts } = this.#needs;
    const { role, access, earmarks, offerIds } = kept;
    const all = this.#add(agent, role, room, access, earmarks, undefined);
    const others = held.filter((offer) => offer.role === role && !offerIds.includes(offer.id));
    if (others.length === 0) return [all];
    // A fixed port outside the agent's range is in no offer, and must be kept all the same.
    const portsInUse = new Map(tasks.on(agent).staticPorts);
    for (const { template } of earmarks) for (const port of template.need.staticPorts) portsInUse.set(port, 1);
    const totals = others.reduce((sum, { resources }) => addTotals(sum, resources), NO_RESOURCES);
    const open = this.#add(
      agent,
      role,
      agent.roomOf(totals, portsInUse, namedPorts.ranges),
      'open',
      earmarks,
      offerIds,
    );
    [all.twin, open.twin] = [open, all];
    return [all, open];
  }

  #add(
    agent: Agent,
    role: string,
    room: Room,
    access: Access,
    earmarks: readonly Earmark[],
    except: AgentOffers['except'],
  ): AgentOffers {
    const [isOnGpuAgent, ticket] = [agent.hasGpus, this.#tickets++];
    const offers = {
      agent,
      role,
      room,
      access,
      earmarks,
      except,
      isOnGpuAgent,
      ticket,
      sizes: [],
      twin: undefined,
      isDropped: false,
    };
    this.resize(offers);
    this.fresh.add(offers);
    return offers;
  }

  #treeOf(offers: AgentOffers): FitTree<AgentOffers> {
    return offers.isOnGpuAgent ? this.withGpus : this.plain;
  }
}
