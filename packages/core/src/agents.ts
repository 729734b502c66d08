import { maintenanceWindow, type MaintenanceWindow, type v1 } from '@paceline/mesos/codec';
import { attributesOf, equalAttributes, type Attributes } from './attributes.js';
import { coversRanges, type Range } from './ranges.js';
import type { ReservationOptions } from './reservations.js';
import {
  coversTotals,
  largerTotals,
  NO_RESOURCES,
  totalResources,
  withPortsOf,
  type ResourceTotals,
} from './resources.js';

export interface Agent {
  readonly id: string;
  readonly hostname: string;
  /** Where the agent's own API listens. */
  readonly url: string | undefined;
  readonly attributes: Attributes;
  /** What plain tasks can use of its total by the operator API. Until `isCapacityKnown`, the most that it has offered. */
  readonly capacity: ResourceTotals;
  readonly isCapacityKnown: boolean;
  /** Every port that Mesos allocates there. Unlike `capacity`, it includes those that are reserved for others. */
  readonly ports: readonly Range[];
  /** `inactive`: the master knows it but offers nothing of it. `gone`: kept only because tasks refer to it. */
  readonly presence: 'active' | 'inactive' | 'gone';
  readonly maintenance: MaintenanceWindow | undefined;
}

/** `before` is undefined for a new agent, and `after` for one that is forgotten. */
export type AgentListener = (before: Agent | undefined, after: Agent | undefined) => void;

const unseen = (id: string, hostname: string): Agent => ({
  id,
  hostname,
  url: undefined,
  attributes: new Map(),
  capacity: NO_RESOURCES,
  isCapacityKnown: false,
  ports: [],
  presence: 'gone',
  maintenance: undefined,
});

function urlOf(scheme: string, host: string, port: number): string {
  return `${scheme}://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

function equalWindows(a: MaintenanceWindow | undefined, b: MaintenanceWindow | undefined): boolean {
  return a?.startMs === b?.startMs && a?.endMs === b?.endMs;
}

/** The agents by id, as learned from GET_AGENTS and from offers. An `Agent` is replaced when it changes. */
export class AgentDirectory {
  readonly #agents = new Map<string, Agent>();
  readonly #retained = new Set<string>();
  /** Those that made an offer since `beginSync`, and so are newer than its answer. */
  readonly #offeredSinceSync = new Set<string>();
  /** Those that left while GET_AGENTS was under way, and that its answer must not bring back. */
  #goneSinceSync: Set<string> | undefined;
  readonly #onChange: AgentListener;
  readonly #reservations: ReservationOptions;

  constructor(onChange: AgentListener = () => undefined, options: ReservationOptions = {}) {
    this.#reservations = options;
    this.#onChange = onChange;
  }

  get size(): number {
    return this.#agents.size;
  }

  get(agentId: string): Agent | undefined {
    return this.#agents.get(agentId);
  }

  values(): IterableIterator<Agent> {
    return this.#agents.values();
  }

  /** Call just before sending GET_AGENTS, if events can arrive while it is under way. */
  beginSync(): void {
    this.#offeredSinceSync.clear();
    this.#goneSinceSync = new Set();
  }

  /** Applies a GET_AGENTS answer. After a failed read call nothing, and the last answer stands. */
  sync({ agents, recovered_agents }: v1.master.Response.GetAgents.$Properties): void {
    const listed = new Set(this.#offeredSinceSync);
    const gone = this.#goneSinceSync;
    this.#goneSinceSync = undefined;
    const note = (info: v1.AgentInfo.$Properties, active: boolean, total?: v1.Resource.$Properties[] | null): void => {
      if (!gone?.has(info.id?.value ?? '')) listed.add(this.#noteListed(info, active, total));
    };
    for (const { agent_info, active, total_resources } of agents ?? []) note(agent_info, active, total_resources);
    for (const info of recovered_agents ?? []) note(info, false);
    for (const agentId of [...this.#agents.keys()]) if (!listed.has(agentId)) this.noteGone(agentId);
    this.#offeredSinceSync.clear();
  }

  /** `offered` is everything that is now held of the offer's agent. */
  noteOffer(offer: v1.Offer.$Properties, offered: ResourceTotals): void {
    const id = offer.agent_id.value;
    const agent = this.#agents.get(id) ?? unseen(id, offer.hostname);
    const { url } = offer;
    this.#offeredSinceSync.add(id);
    this.#update(agent, {
      hostname: offer.hostname,
      url: url
        ? urlOf(url.scheme, url.address.hostname || url.address.ip || offer.hostname, url.address.port)
        : agent.url,
      attributes: attributesOf(offer),
      capacity: coversTotals(agent.capacity, offered) ? agent.capacity : largerTotals(agent.capacity, offered),
      ports: withPortsOf(agent.ports, offer.resources ?? []),
      presence: 'active',
      maintenance: offer.unavailability ? maintenanceWindow(offer.unavailability) : undefined,
    });
  }

  noteMaintenance(agentId: string, maintenance: MaintenanceWindow | undefined): void {
    const agent = this.#agents.get(agentId);
    if (agent) this.#update(agent, { maintenance });
  }

  noteGone(agentId: string): void {
    const agent = this.#agents.get(agentId);
    if (!agent) return;
    this.#offeredSinceSync.delete(agentId);
    this.#goneSinceSync?.add(agentId);
    if (this.#retained.has(agentId)) {
      this.#update(agent, { presence: 'gone' });
    } else {
      this.#agents.delete(agentId);
      this.#onChange(agent, undefined);
    }
  }

  /** Keeps an agent known, even after it leaves, because tasks are on it. One not yet seen starts as gone. */
  retain(agentId: string, hostname: string): void {
    this.#retained.add(agentId);
    if (!this.#agents.has(agentId)) this.#update(unseen(agentId, hostname), {});
  }

  release(agentId: string): void {
    this.#retained.delete(agentId);
    if (this.#agents.get(agentId)?.presence === 'gone') this.noteGone(agentId);
  }

  #noteListed(info: v1.AgentInfo.$Properties, active: boolean, total?: v1.Resource.$Properties[] | null): string {
    const id = info.id?.value ?? '';
    const agent = this.#agents.get(id) ?? unseen(id, info.hostname);
    const resources = total ?? info.resources ?? [];
    const capacity = totalResources(resources, this.#reservations);
    const ports = withPortsOf([], resources);
    const isSame = coversTotals(capacity, agent.capacity) && coversTotals(agent.capacity, capacity);
    this.#update(agent, {
      hostname: info.hostname,
      url: agent.url ?? urlOf('http', info.hostname, info.port ?? 5051),
      attributes: attributesOf(info),
      capacity: isSame ? agent.capacity : capacity,
      isCapacityKnown: true,
      ports: coversRanges(ports, agent.ports) && coversRanges(agent.ports, ports) ? agent.ports : ports,
      presence: active || this.#offeredSinceSync.has(id) ? 'active' : 'inactive',
    });
    return id;
  }

  #update(agent: Agent, changes: Partial<Agent>): void {
    const before = this.#agents.get(agent.id);
    const after = { ...agent, ...changes };
    if (equalAttributes(after.attributes, agent.attributes)) after.attributes = agent.attributes;
    const isSame =
      after.hostname === before?.hostname &&
      after.url === before.url &&
      after.attributes === before.attributes &&
      after.capacity === before.capacity &&
      after.isCapacityKnown === before.isCapacityKnown &&
      after.ports === before.ports &&
      after.presence === before.presence &&
      equalWindows(after.maintenance, before.maintenance);
    if (isSame) return;
    this.#agents.set(agent.id, after);
    this.#onChange(before, after);
  }
}
