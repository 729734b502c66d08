import { isDeepStrictEqual } from 'node:util';
import { maintenanceWindow, type MaintenanceWindow, v1 } from '@paceline/mesos/codec';
import { attributesOf, equalAttributes, type Attributes } from './attributes.js';
import {
  capacityFor,
  haveEqualScalars,
  holdingsOf,
  NO_HOLDINGS,
  reservationsIn,
  withReservations,
  type Holdings,
} from './holdings.js';
import { coversRanges, type Range } from './ranges.js';
import { reservedRoleOf, type ReservationOptions } from './reservations.js';
import { coversTotals, largerTotals, NO_RESOURCES, withPortsOf, type ResourceTotals } from './resources.js';
import { NO_STORAGE, storageOf, type Storage } from './storage.js';

export interface Agent {
  readonly id: string;
  readonly hostname: string;
  /** Where the agent's own API listens. */
  readonly url: string | undefined;
  /** With the hostname, `ip` names its machine in a maintenance schedule, and `port` tells a host's agents apart. */
  readonly ip: string | undefined;
  readonly port: number | undefined;
  readonly attributes: Attributes;
  /**
   * What ordinary tasks can use on the agent, according to GET_AGENTS. Until `isCapacityKnown` is true, it is the most
   * that the agent has offered.
   */
  readonly capacity: ResourceTotals;
  readonly isCapacityKnown: boolean;
  /** The parts of its total, with the reservations of other roles, which `capacity` leaves out. */
  readonly holdings: Holdings;
  /** Every port that Mesos allocates there. Unlike `capacity`, it includes those that are reserved for others. */
  readonly ports: readonly Range[];
  /** Its volumes, labelled reservations and special disks, in use or not, as GET_AGENTS last gave them. */
  readonly storage: Storage;
  /** Whether operations on it may carry an id. Mesos drops one that does otherwise. False until GET_AGENTS says so. */
  readonly hasOperationFeedback: boolean;
  /** `inactive`: the master knows it but offers nothing of it. `gone`: kept only because tasks refer to it. */
  readonly presence: 'active' | 'inactive' | 'gone';
  readonly maintenance: MaintenanceWindow | undefined;
}

export interface AgentDirectoryOptions extends ReservationOptions {
  /** The framework's roles. With them, reservations of other roles do not count as capacity. */
  readonly roles?: readonly string[] | undefined;
}

/** `before` is undefined for a new agent, and `after` for one that is forgotten. */
export type AgentListener = (before: Agent | undefined, after: Agent | undefined) => void;

const DEFAULT_AGENT_PORT = 5051;
const { AGENT_OPERATION_FEEDBACK, RESOURCE_PROVIDER } = v1.AgentInfo.Capability.Type;
const FEEDBACK_CAPABILITIES = [AGENT_OPERATION_FEEDBACK, RESOURCE_PROVIDER];

const unseen = (id: string, hostname: string): Agent => ({
  id,
  hostname,
  url: undefined,
  ip: undefined,
  port: undefined,
  holdings: NO_HOLDINGS,
  attributes: new Map(),
  capacity: NO_RESOURCES,
  isCapacityKnown: false,
  ports: [],
  storage: NO_STORAGE,
  hasOperationFeedback: false,
  presence: 'gone',
  maintenance: undefined,
});

function urlOf(scheme: string, host: string, port: number): string {
  return `${scheme}://${host.includes(':') ? `[${host}]` : host}:${port}`;
}

function equalWindows(a: MaintenanceWindow | undefined, b: MaintenanceWindow | undefined): boolean {
  return a?.startMs === b?.startMs && a?.endMs === b?.endMs;
}

type Listing = Omit<v1.master.Response.GetAgents.Agent.$Properties, 'version'>;

/** The agents by id, as learned from GET_AGENTS and from offers. An `Agent` is replaced when it changes. */
export class AgentDirectory {
  readonly #agents = new Map<string, Agent>();
  readonly #retained = new Set<string>();
  /** The agents that the GET_AGENTS answer being applied has listed so far. */
  readonly #listed = new Set<string>();
  readonly #offeredSinceSync = new Set<string>();
  /** Those that left while GET_AGENTS was under way, and that its answer must not bring back. */
  #goneSinceSync: Set<string> | undefined;
  readonly #onChange: AgentListener;
  readonly #options: AgentDirectoryOptions;
  /** As GET_AGENTS last gave them. */
  readonly #listedHoldings = new Map<string, Holdings>();

  constructor(onChange: AgentListener = () => undefined, options: AgentDirectoryOptions = {}) {
    this.#options = options;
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

  /** Applies some agents of a GET_AGENTS answer, so that a long one can take several turns. `sync` gets the rest. */
  syncPart(agents: readonly Listing[]): void {
    for (const listing of agents) {
      if (!this.#goneSinceSync?.has(listing.agent_info.id?.value ?? '')) this.#listed.add(this.#noteListed(listing));
    }
  }

  /** Applies a GET_AGENTS answer. After a failed read call nothing, and the last answer stands. */
  sync({ agents, recovered_agents }: v1.master.Response.GetAgents.$Properties): void {
    this.syncPart(agents ?? []);
    this.syncPart((recovered_agents ?? []).map((agent_info) => ({ agent_info, active: false })));
    this.#goneSinceSync = undefined;
    const unlisted = [...this.#agents.keys()].filter((id) => !this.#listed.has(id) && !this.#offeredSinceSync.has(id));
    this.#listed.clear();
    this.#offeredSinceSync.clear();
    for (const agentId of unlisted) this.noteGone(agentId);
  }

  /** `offered` is everything that is now held of the offer's agent. */
  noteOffer(offer: v1.Offer.$Properties, offered: ResourceTotals): void {
    const id = offer.agent_id.value;
    const agent = this.#agents.get(id) ?? unseen(id, offer.hostname);
    const { url } = offer;
    this.#offeredSinceSync.add(id);
    const resources = offer.resources ?? [];
    const holdings = resources.some(reservedRoleOf)
      ? withReservations(agent.holdings, reservationsIn(resources, this.#options))
      : agent.holdings;
    const least =
      holdings === agent.holdings ? offered : largerTotals(offered, capacityFor(holdings, this.#options.roles));
    this.#update(agent, {
      hostname: offer.hostname,
      url: url
        ? urlOf(url.scheme, url.address.hostname || url.address.ip || offer.hostname, url.address.port)
        : agent.url,
      ip: url?.address.ip || agent.ip,
      port: url?.address.port ?? agent.port,
      attributes: attributesOf(offer),
      holdings,
      capacity: coversTotals(agent.capacity, least) ? agent.capacity : largerTotals(agent.capacity, least),
      ports: withPortsOf(agent.ports, resources),
      presence: 'active',
      maintenance: offer.unavailability ? maintenanceWindow(offer.unavailability) : undefined,
    });
  }

  noteMaintenance(agentId: string, maintenance: MaintenanceWindow | undefined): void {
    const agent = this.#agents.get(agentId);
    if (agent) this.#update(agent, { maintenance });
  }

  /** The master makes no more offers of it, as when it is drained. */
  noteInactive(agentId: string): void {
    const agent = this.#agents.get(agentId);
    if (agent?.presence === 'active') this.#update(agent, { presence: 'inactive' });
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
      this.#listedHoldings.delete(agentId);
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

  #noteListed({ agent_info: info, active, deactivated, pid, total_resources, capabilities }: Listing): string {
    const id = info.id?.value ?? '';
    const agent = this.#agents.get(id) ?? unseen(id, info.hostname);
    const resources = total_resources ?? info.resources ?? [];
    const holdings = this.#holdingsAfterListing(agent, holdingsOf(resources, this.#options));
    const capacity = capacityFor(holdings, this.#options.roles);
    const ports = withPortsOf(capacity.ports, resources);
    const isSame = coversTotals(capacity, agent.capacity) && coversTotals(agent.capacity, capacity);
    const storage = storageOf(resources);
    const port = info.port ?? DEFAULT_AGENT_PORT;
    this.#update(agent, {
      hostname: info.hostname,
      url: agent.url ?? urlOf('http', info.hostname, port),
      ip: /@(.+):\d+$/.exec(pid ?? '')?.[1] ?? agent.ip,
      port: agent.port ?? port,
      attributes: attributesOf(info),
      capacity: isSame ? agent.capacity : capacity,
      isCapacityKnown: true,
      holdings: isSame && haveEqualScalars(holdings, agent.holdings) ? agent.holdings : holdings,
      ports: coversRanges(ports, agent.ports) && coversRanges(agent.ports, ports) ? agent.ports : ports,
      storage: isDeepStrictEqual(storage, agent.storage) ? agent.storage : storage,
      hasOperationFeedback: FEEDBACK_CAPABILITIES.every((needed) => capabilities?.some(({ type }) => type === needed)),
      presence: (active && !deactivated) || this.#offeredSinceSync.has(id) ? 'active' : 'inactive',
    });
    return id;
  }

  /**
   * Without the VIEW_ROLE ACL, GET_AGENTS omits our reservations. So reservations that were learned from offers are
   * kept, until GET_AGENTS reports different resources for the agent.
   */
  #holdingsAfterListing(agent: Agent, listed: Holdings): Holdings {
    const before = this.#listedHoldings.get(agent.id) ?? listed;
    this.#listedHoldings.set(agent.id, listed);
    const unlisted = [...agent.holdings.byRole].filter(([role]) => !listed.byRole.has(role));
    return unlisted.length > 0 && haveEqualScalars(before, listed)
      ? withReservations(listed, new Map(unlisted))
      : listed;
  }

  #update(agent: Agent, changes: Partial<Agent>): void {
    const before = this.#agents.get(agent.id);
    const after = { ...agent, ...changes };
    if (equalAttributes(after.attributes, agent.attributes)) after.attributes = agent.attributes;
    const isSame =
      after.hostname === before?.hostname &&
      after.url === before.url &&
      after.ip === before.ip &&
      after.port === before.port &&
      after.holdings === before.holdings &&
      after.attributes === before.attributes &&
      after.capacity === before.capacity &&
      after.isCapacityKnown === before.isCapacityKnown &&
      after.ports === before.ports &&
      after.storage === before.storage &&
      after.hasOperationFeedback === before.hasOperationFeedback &&
      after.presence === before.presence &&
      equalWindows(after.maintenance, before.maintenance);
    if (isSame) return;
    this.#agents.set(agent.id, after);
    this.#onChange(before, after);
  }
}
