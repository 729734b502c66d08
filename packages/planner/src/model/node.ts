import { capacityFor, NO_RESOURCES, type Agent, type ResourceTotals } from '@paceline/core';
import { Room, type PortContext } from '@paceline/taskbuilder';
import type { HostRecord } from '../records.js';
import type { Task } from './task.js';
import { noUsage, type Usage } from './usage.js';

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
  /** When an offer or an inverse offer last told of a maintenance window, and whether the schedule showed it too. */
  windowHeardAtMs = -Infinity;
  isInSchedule = false;
  /** It is outside the master's region. */
  isRemote = false;
  /** What other frameworks used there when the agents were last listed. */
  usedByOthers: Usage | undefined = undefined;
  #empty: { readonly agent: Agent; readonly byRole: Map<string | undefined, Room> } | undefined;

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

  /** What a job with this role could use if nothing ran there. Only for looking: nothing is taken from it. */
  whenEmpty(role: string | undefined): Room {
    const { agent } = this;
    if (this.#empty?.agent !== agent) this.#empty = { agent, byRole: new Map() };
    let room = this.#empty.byRole.get(role);
    if (!room) {
      const isWhole = role === undefined || agent.holdings.byRole.size === 0;
      room = this.roomOf(isWhole ? agent.capacity : capacityFor(agent.holdings, [role]));
      this.#empty.byRole.set(role, room);
    }
    return room;
  }

  roomOf(capacity: ResourceTotals): Room {
    return new Room(capacity, { agentPorts: this.agent.ports, staticPortsInUse: new Map() });
  }

  noteAllocated(allocated: ResourceTotals): void {
    const others = (name: string, oursMilli: number): number =>
      Math.max(0, (allocated.scalarsMilli.get(name) ?? 0) - oursMilli);
    const { cpusMilli, memMilli, gpusMilli } = this.used;
    this.usedByOthers = {
      cpusMilli: others('cpus', cpusMilli),
      memMilli: others('mem', memMilli),
      gpusMilli: others('gpus', gpusMilli),
    };
  }

  /** The value of a constraint's field. */
  fieldValue(field: string): string | undefined {
    if (field === 'hostname') return this.agent.hostname;
    if (this.agent.capacity !== NO_RESOURCES || this.agent.presence !== 'gone') return this.agent.attributes.get(field);
    return this.host && Object.hasOwn(this.host.attributes, field) ? this.host.attributes[field] : undefined;
  }
}
