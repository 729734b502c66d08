import { NO_RESOURCES, type Agent, type ResourceTotals } from '@paceline/core';
import { Room, type PortContext } from '@paceline/taskbuilder';
import type { HostRecord } from '../records.js';
import type { Task } from './task.js';
import { noUsage, type Usage } from './version.js';

/** An agent, with what the scheduler has on it. */
export class Node {
  agent: Agent;
  /** Stands in for the agent's attributes until the master has described it. */
  host: HostRecord | undefined;
  /** By an operator's request, or for a maintenance window. */
  isDraining: boolean;
  /** Tasks in memory, those in doubt included. */
  taskCount = 0;
  liveTaskCount = 0;
  readonly serviceTasks = new Set<Task>();
  /** The agents of its host, itself among them. */
  onSameHost = new Set<Node>();
  readonly used: Usage = noUsage();
  /** How many tasks use each static port. */
  readonly staticPorts = new Map<number, number>();
  /** What was last on offer. It still tells what is free there after the offers are declined. */
  lastOffered: ResourceTotals = NO_RESOURCES;
  inverseOfferId: string | undefined = undefined;
  /** When its maintenance window next begins or ends to matter. */
  reviewAtMs = Infinity;
  #whole: { readonly capacity: ResourceTotals; readonly room: Room } | undefined;

  constructor(agent: Agent, host: HostRecord | undefined) {
    this.agent = agent;
    this.host = host;
    this.isDraining = host?.mode === 'draining';
  }

  get takesTasks(): boolean {
    return this.agent.presence === 'active' && !this.isDraining;
  }

  get hasGpus(): boolean {
    return (this.agent.capacity.scalarsMilli.get('gpus') ?? 0) > 0;
  }

  get portContext(): PortContext {
    return { agentPorts: this.agent.ports, staticPortsInUse: this.staticPorts };
  }

  /** The agent as if nothing ran on it. Only for looking: nothing is taken from it. */
  get whenEmpty(): Room {
    const { capacity, ports } = this.agent;
    if (this.#whole?.capacity !== capacity)
      this.#whole = { capacity, room: new Room(capacity, { agentPorts: ports, staticPortsInUse: new Map() }) };
    return this.#whole.room;
  }

  /** The value of a constraint's field. */
  fieldValue(field: string): string | undefined {
    if (field === 'hostname') return this.agent.hostname;
    if (this.agent.capacity !== NO_RESOURCES || this.agent.presence !== 'gone') return this.agent.attributes.get(field);
    return this.host && Object.hasOwn(this.host.attributes, field) ? this.host.attributes[field] : undefined;
  }
}
