import {
  AgentDirectory,
  OfferPool,
  totalResources,
  type Agent as AgentInfo,
  type HeldOffer,
  type HostEvent,
} from '@paceline/core';
import type { ReceivedOffer, v1 } from '@paceline/mesos/codec';
import { required } from '../records/assert.js';
import type { Context } from '../records/context.js';
import type { Sliced } from '../records/slices.js';
import type { DrainRecord, HostRecord } from '../records/stored.js';
import { Agent } from './agent.js';
import { Hosts } from './hosts.js';
import { usageOf, usageWithout, type Usage } from './usage.js';

/** An agent's first offer tells its address, and that must not make all parked work look at it again. */
function differOnlyInAddress(a: AgentInfo, b: AgentInfo): boolean {
  return (Object.keys(a) as (keyof AgentInfo)[]).every((key) => key === 'url' || key === 'ip' || a[key] === b[key]);
}

/** The agents, their hosts, and the offers that we hold of them. */
export class Cluster {
  readonly hosts: Hosts;
  readonly directory: AgentDirectory;
  readonly pool: OfferPool;
  /** Raised whenever the set of agents that could take a task may have changed. */
  revision = 0;
  /** These four leave out agents that are gone. A resource that no agent has is not in the first. */
  readonly capacityMilli = new Map<string, number>();
  agentCount = 0;
  gpuAgentCount = 0;
  windowCount = 0;
  /** The agents were listed before the term, so one that seems gone may in truth have joined since. */
  isListOld = false;
  /** Such a list is applied while offers arrive. Placing waits for it, since constraints go by all agents. */
  isListArriving = false;
  /** False for as long as the master refuses to list its agents. */
  hasBeenListed = false;
  readonly #context: Context;
  readonly #agents = new Map<string, Agent>();
  readonly agents: ReadonlyMap<string, Agent> = this.#agents;
  readonly #changed = new Set<Agent>();
  readonly #withChangedOffers = new Set<Agent>();
  readonly #byField = new Map<string, Map<string, Agent[]>>();
  #byFieldRevision = 0;
  #sortedIds: string[] | undefined;
  #masterRegion: string | undefined;

  constructor(context: Context, hosts: readonly HostRecord[]) {
    const { offerHoldMs: holdMs, reservationLabels, roles } = context.settings;
    this.#context = context;
    this.hosts = new Hosts(context, hosts);
    this.directory = new AgentDirectory((before, after) => this.#noteAgent(before, after), {
      reservationLabels,
      roles,
    });
    this.pool = new OfferPool({ holdMs, reservationLabels, onHostEvent: (event) => this.#noteOffers(event) });
  }

  get capacity(): Usage {
    return usageOf({ scalarsMilli: this.capacityMilli });
  }

  get sortedAgentIds(): readonly string[] {
    return (this.#sortedIds ??= [...this.#agents.keys()].sort());
  }

  get hasChangedAgents(): boolean {
    return this.#changed.size > 0;
  }

  /** The agents by their value of a constraint's field. It is made once in a revision, for all jobs that ask. */
  agentsBy(field: string): ReadonlyMap<string, readonly Agent[]> {
    if (this.#byFieldRevision !== this.revision) this.#byField.clear();
    this.#byFieldRevision = this.revision;
    let byValue = this.#byField.get(field);
    if (byValue) return byValue;
    this.#byField.set(field, (byValue = new Map<string, Agent[]>()));
    for (const agent of this.#agents.values()) {
      const value = agent.fieldValue(field);
      if (value === undefined) continue;
      const alike = byValue.get(value);
      if (alike) alike.push(agent);
      else byValue.set(value, [agent]);
    }
    return byValue;
  }

  addOffer(offer: ReceivedOffer): HeldOffer {
    const { nowMs } = this.#context;
    const held = this.pool.add(offer, nowMs);
    const { agentId } = held;
    const wasKnown = this.#agents.has(agentId);
    const available = this.pool.available(agentId);
    this.directory.noteOffer(offer.message, available);
    if (!wasKnown) this.#noteOffers({ cause: 'offer', agentId, available });
    if (offer.message.unavailability) required(this.#agents.get(agentId), 'an agent').windowHeardAtMs = nowMs;
    return held;
  }

  *syncAgents(
    answer: v1.master.Response.GetAgents.$Properties,
    isOld: boolean,
    usedByUs: (agent: Agent) => Usage,
  ): Sliced {
    if (isOld) this.isListOld = this.isListArriving = true;
    for (const listing of answer.agents ?? []) {
      const { agent_info, allocated_resources } = listing;
      this.directory.syncPart([listing]);
      const agent = this.#agents.get(agent_info.id?.value ?? '');
      const allocated = usageOf(totalResources(allocated_resources ?? [], this.#context.settings));
      if (agent) agent.usedByOthers = usageWithout(allocated, usedByUs(agent));
      yield;
    }
    this.directory.sync({ recovered_agents: answer.recovered_agents ?? [] });
    this.isListOld = isOld;
    this.hasBeenListed = true;
    this.isListArriving = false;
  }

  /** The agent that a task is on, even if the master has not named it. It is kept until `directory.release`. */
  retain(agentId: string, hostname: string): Agent {
    this.directory.retain(agentId, hostname);
    return required(this.#agents.get(agentId), 'an agent');
  }

  setMasterRegion(region: string | undefined): void {
    if (region === this.#masterRegion) return;
    this.#masterRegion = region;
    this.markAllChanged();
  }

  setHostMode(hostname: string, mode: HostRecord['mode'], drain?: DrainRecord): void {
    const host = this.hosts.get(hostname);
    if (host && (host.mode !== mode || drain)) this.hosts.save({ ...host, mode, drain });
    for (const agent of this.hosts.agentsOn(hostname)) {
      // An operator who has mended the host need not wait for its rest to end.
      if (mode === 'up') agent.rest = undefined;
      this.markChanged(agent);
    }
  }

  markChanged(agent: Agent): void {
    this.#changed.add(agent);
  }

  markAllChanged(): void {
    for (const agent of this.#agents.values()) this.markChanged(agent);
  }

  markOffersChanged(agent: Agent): void {
    this.#withChangedOffers.add(agent);
  }

  /** Brings each changed agent's host and region up to date, and gives it to the caller. */
  *takeChanged(): Generator<Agent> {
    for (const agent of this.#changed) {
      this.#changed.delete(agent);
      this.revision++;
      this.markOffersChanged(agent);
      agent.host = this.hosts.get(agent.info.hostname);
      const home = this.#masterRegion;
      agent.isRemote = home !== undefined && (agent.fieldValue('@region') ?? home) !== home;
      yield agent;
    }
  }

  takeAgentsWithChangedOffers(): Agent[] {
    const agents = [...this.#withChangedOffers];
    if (agents.length > 0) this.#withChangedOffers.clear();
    return agents;
  }

  #noteOffers({ cause, agentId, available }: HostEvent): void {
    const agent = this.#agents.get(agentId);
    if (!agent) return;
    if (cause === 'offer' || cause === 'launch') agent.lastOffered = available;
    this.markOffersChanged(agent);
    this.#context.step.notices.push({ type: 'host', cause, agentId, hostname: agent.info.hostname, available });
  }

  #noteAgent(before: AgentInfo | undefined, after: AgentInfo | undefined): void {
    const info = required(after ?? before, 'an agent');
    const { id: agentId, hostname } = info;
    const agent = this.#agents.get(agentId) ?? new Agent(info, this.hosts.get(hostname));
    agent.info = after ?? { ...info, presence: 'gone' };
    if (after) this.#agents.set(agentId, agent);
    else this.#agents.delete(agentId);
    if (!before || !after) this.#sortedIds = undefined;
    if (before?.hostname !== after?.hostname) this.hosts.move(agent, before?.hostname, after?.hostname);
    if (!before || !after || !differOnlyInAddress(before, after)) this.markChanged(agent);

    const wasHere = before !== undefined && before.presence !== 'gone';
    const isHere = agent.info.presence !== 'gone';
    if (wasHere) this.#count(before, -1);
    if (isHere) this.#count(info, 1);
    if (isHere) this.hosts.learnFrom(agent);
    if (!wasHere && !isHere) return;
    const available = this.pool.available(agentId);
    this.#context.step.notices.push({ type: 'host', cause: isHere ? 'changed' : 'left', agentId, hostname, available });
  }

  #count({ capacity, maintenance }: AgentInfo, change: number): void {
    for (const [name, milli] of capacity.scalarsMilli) {
      const totalMilli = (this.capacityMilli.get(name) ?? 0) + milli * change;
      if (totalMilli > 0) this.capacityMilli.set(name, totalMilli);
      else this.capacityMilli.delete(name);
    }
    this.agentCount += change;
    if (usageOf(capacity).gpusMilli > 0) this.gpuAgentCount += change;
    if (maintenance) this.windowCount += change;
  }
}
