import { AgentDirectory, OfferPool, type Agent, type HostEvent } from '@paceline/core';
import type { ReceivedOffer } from '@paceline/mesos/codec';
import { Node } from './model/node.js';
import { noUsage, type Usage } from './model/version.js';
import type { Outbox } from './outbox.js';
import type { Supply } from './placement/supply.js';
import type { HostRecord } from './records.js';
import type { PlannerSettings } from './settings.js';

/** As at each agent's first offer, which must not have all parked work looked at again. */
function differOnlyInUrl(a: Agent, b: Agent): boolean {
  return (Object.keys(a) as (keyof Agent)[]).every((key) => key === 'url' || a[key] === b[key]);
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
  /** These three leave out agents that are gone. */
  readonly capacity: Usage = noUsage();
  agentCount = 0;
  gpuAgentCount = 0;
  readonly used: Usage = noUsage();
  readonly #nodesByHost = new Map<string, Set<Node>>();
  readonly #outbox: Outbox;
  readonly #supply: Supply;

  constructor(
    hosts: readonly HostRecord[],
    { offerHoldMs: holdMs, reservationLabels }: PlannerSettings,
    outbox: Outbox,
    supply: Supply,
  ) {
    this.hosts = new Map(hosts.map((host) => [host.hostname, host]));
    this.agents = new AgentDirectory((before, after) => this.#noteAgent(before, after), { reservationLabels });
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
    if (isHere) this.#mergeIntoHost(agent);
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

  #count({ capacity: { scalarsMilli } }: Agent, change: number): void {
    const gpusMilli = scalarsMilli.get('gpus') ?? 0;
    this.capacity.cpusMilli += change * (scalarsMilli.get('cpus') ?? 0);
    this.capacity.memMilli += change * (scalarsMilli.get('mem') ?? 0);
    this.capacity.gpusMilli += change * gpusMilli;
    this.agentCount += change;
    if (gpusMilli > 0) this.gpuAgentCount += change;
  }

  #mergeIntoHost({ hostname, attributes }: Agent): void {
    const host = this.hosts.get(hostname);
    const stored = new Map(Object.entries(host?.attributes ?? {}));
    if (host && [...attributes].every(([name, text]) => stored.get(name) === text)) return;
    this.saveHost({ hostname, mode: host?.mode ?? 'up', attributes: Object.fromEntries([...stored, ...attributes]) });
  }
}
