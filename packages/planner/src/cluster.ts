import {
  AgentDirectory,
  OfferPool,
  totalResources,
  type Agent,
  type HostEvent,
  type ReservationOptions,
} from '@paceline/core';
import type { ReceivedOffer, v1 } from '@paceline/mesos/codec';
import { Node } from './model/node.js';
import { noUsage, type Usage } from './model/usage.js';
import type { Outbox } from './outbox.js';
import type { Supply } from './placement/supply.js';
import type { HostRecord } from './records.js';
import type { PlannerSettings } from './settings.js';

/** As at each agent's first offer, which must not have all parked work looked at again. */
function differOnlyInUrl(a: Agent, b: Agent): boolean {
  return (Object.keys(a) as (keyof Agent)[]).every((key) => key === 'url' || key === 'ip' || a[key] === b[key]);
}

/** The agents, their hosts and their offers. Changes are collected here and acted on when the planner settles. */
export class Cluster {
  readonly agents: AgentDirectory;
  readonly offers: OfferPool;
  readonly nodes = new Map<string, Node>();
  /** Undefined until a list needs it again. */
  sortedAgentIds: string[] | undefined = undefined;
  readonly hosts: Map<string, HostRecord>;
  readonly nodeByInverseOfferId = new Map<string, Node>();
  /** Nodes whose draining must be looked at again. */
  readonly changed = new Set<Node>();
  readonly changedForPlacement = new Set<Node>();
  /** Raised whenever the set of agents that could take a task may have changed. */
  revision = 0;
  /** These four leave out agents that are gone. */
  readonly capacity: Usage = noUsage();
  agentCount = 0;
  gpuAgentCount = 0;
  windowCount = 0;
  /** The master's own region. */
  region: string | undefined = undefined;
  readonly used: Usage = noUsage();
  readonly #nodesByHost = new Map<string, Set<Node>>();
  readonly #outbox: Outbox;
  readonly #supply: Supply;

  constructor(
    hosts: readonly HostRecord[],
    { offerHoldMs: holdMs, reservationLabels, roles }: PlannerSettings,
    outbox: Outbox,
    supply: Supply,
  ) {
    this.hosts = new Map(hosts.map((host) => [host.hostname, host]));
    this.agents = new AgentDirectory((before, after) => this.#noteAgent(before, after), { reservationLabels, roles });
    this.offers = new OfferPool({ holdMs, reservationLabels, onHostEvent: (event) => this.#noteOffers(event) });
    this.#outbox = outbox;
    this.#supply = supply;
  }

  addOffer(offer: ReceivedOffer, nowMs: number): void {
    const { agentId } = this.offers.add(offer, nowMs);
    const wasKnown = this.nodes.has(agentId);
    const available = this.offers.available(agentId);
    this.agents.noteOffer(offer.message, available);
    if (!wasKnown) this.#noteOffers({ cause: 'offer', agentId, available });
    const node = offer.message.unavailability ? this.nodes.get(agentId) : undefined;
    if (node) node.windowHeardAtMs = nowMs;
  }

  syncAgents(answer: v1.master.Response.GetAgents.$Properties, options: ReservationOptions): void {
    this.agents.sync(answer);
    for (const { agent_info, allocated_resources } of answer.agents ?? []) {
      this.nodes.get(agent_info.id?.value ?? '')?.noteAllocated(totalResources(allocated_resources ?? [], options));
    }
  }

  setRegion(region: string | undefined): void {
    if (region === this.region) return;
    this.region = region;
    for (const node of this.nodes.values()) this.changed.add(node);
  }

  /** The node of an agent that a task is on, even if the master has not named it. */
  nodeFor(agentId: string, hostname: string): Node {
    this.agents.retain(agentId, hostname);
    return this.nodes.get(agentId) as Node;
  }

  nodesOnHost(hostname: string): Node[] {
    return [...(this.#nodesByHost.get(hostname) ?? [])];
  }

  setInverseOffer(node: Node, offerId: string | undefined): void {
    if (node.inverseOfferId !== undefined) this.nodeByInverseOfferId.delete(node.inverseOfferId);
    node.inverseOfferId = offerId;
    if (offerId !== undefined) this.nodeByInverseOfferId.set(offerId, node);
  }

  saveHost(host: HostRecord): void {
    this.hosts.set(host.hostname, host);
    this.#outbox.writes.push({ type: 'host', record: host });
  }

  #noteOffers({ cause, agentId, available }: HostEvent): void {
    const node = this.nodes.get(agentId);
    if (!node) return;
    if (cause === 'offer' || cause === 'launch') node.lastOffered = available;
    this.#supply.invalidate(node);
    this.#outbox.notices.push({ type: 'host', cause, agentId, hostname: node.agent.hostname, available });
  }

  #noteAgent(before: Agent | undefined, after: Agent | undefined): void {
    const agent = (after ?? before) as Agent;
    const { id: agentId, hostname } = agent;
    const node = this.nodes.get(agentId) ?? new Node(agent, this.hosts.get(hostname));
    node.agent = after ?? { ...agent, presence: 'gone' };
    if (after) this.nodes.set(agentId, node);
    else this.nodes.delete(agentId);
    if (!before || !after) this.sortedAgentIds = undefined;
    if (before?.hostname !== after?.hostname) this.#moveToHost(node, before?.hostname, after?.hostname);
    if (!before || !after || !differOnlyInUrl(before, after)) this.changed.add(node);

    const wasHere = before !== undefined && before.presence !== 'gone';
    const isHere = node.agent.presence !== 'gone';
    if (wasHere) this.#count(before, -1);
    if (isHere) this.#count(agent, 1);
    if (isHere) this.#mergeIntoHost(node);
    if (wasHere || isHere) {
      const available = this.offers.available(agentId);
      this.#outbox.notices.push({ type: 'host', cause: isHere ? 'changed' : 'left', agentId, hostname, available });
    }
  }

  #moveToHost(node: Node, from: string | undefined, to: string | undefined): void {
    node.onSameHost.delete(node);
    if (from !== undefined && node.onSameHost.size === 0) this.#nodesByHost.delete(from);
    if (to === undefined) return;
    node.onSameHost = (this.#nodesByHost.get(to) ?? new Set<Node>()).add(node);
    this.#nodesByHost.set(to, node.onSameHost);
  }

  #count({ capacity: { scalarsMilli }, maintenance }: Agent, change: number): void {
    const gpusMilli = scalarsMilli.get('gpus') ?? 0;
    this.capacity.cpusMilli += change * (scalarsMilli.get('cpus') ?? 0);
    this.capacity.memMilli += change * (scalarsMilli.get('mem') ?? 0);
    this.capacity.gpusMilli += change * gpusMilli;
    this.agentCount += change;
    if (maintenance) this.windowCount += change;
    if (gpusMilli > 0) this.gpuAgentCount += change;
  }

  #mergeIntoHost({ agent: { id, hostname, port, attributes }, onSameHost }: Node): void {
    const host = this.hosts.get(hostname);
    const stored = new Map(Object.entries(host?.attributes ?? {}));
    const isStored =
      host && host.agentPorts?.[id] === port && [...attributes].every(([name, text]) => stored.get(name) === text);
    if (isStored) return;
    const agentPorts = [...onSameHost].flatMap(({ agent }) => {
      const known = agent.port ?? host?.agentPorts?.[agent.id];
      return known === undefined ? [] : [[agent.id, known] as const];
    });
    this.saveHost({
      hostname,
      mode: host?.mode ?? 'up',
      attributes: Object.fromEntries([...stored, ...attributes]),
      agentPorts: Object.fromEntries(agentPorts),
    });
  }
}
