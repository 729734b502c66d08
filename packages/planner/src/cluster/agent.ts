import { capacityFor, NO_RESOURCES, type Agent as AgentInfo, type Range, type ResourceTotals } from '@paceline/core';
import type { FailedStart } from '@paceline/fleet';
import { Room } from '@paceline/taskbuilder';
import type { HostRecord } from '../records/stored.js';
import type { Usage } from './usage.js';

export type AgentMode = 'up' | 'draining' | 'maintenance' | 'resting' | 'inactive' | 'gone';

/** An agent takes no tasks for a while, because it failed to launch those of these jobs. */
export interface Rest {
  readonly untilMs: number;
  readonly jobs: readonly string[];
  readonly lastFailure: FailedStart;
}

/** An agent, for as long as Mesos has it or a task refers to it. */
export class Agent {
  /** What Mesos says of it. */
  info: AgentInfo;
  /** Stands in for the agent's attributes until the master has described it. */
  host: HostRecord | undefined;
  /** The agents of its host, itself among them. */
  onSameHost = new Set<Agent>();
  /** By an operator's request, or for a maintenance window. */
  isDraining: boolean;
  /** A maintenance window is near or open. */
  isInWindow = false;
  /** When this term first saw it draining. */
  drainingSinceMs: number | undefined = undefined;
  rest: Rest | undefined = undefined;
  /** It is outside the master's region. */
  isRemote = false;
  /** What was last on offer. It still tells what is free there after the offers are declined. */
  lastOffered: ResourceTotals = NO_RESOURCES;
  /** What other frameworks used there when the agents were last listed. */
  usedByOthers: Usage | undefined = undefined;
  inverseOfferId: string | undefined = undefined;
  /** When an offer or an inverse offer last told of a maintenance window, and whether the schedule showed it too. */
  windowHeardAtMs = -Infinity;
  isInSchedule = false;
  #whenEmpty: { readonly info: AgentInfo; readonly byRole: Map<string | undefined, Room> } | undefined;

  constructor(info: AgentInfo, host: HostRecord | undefined) {
    this.info = info;
    this.host = host;
    this.isDraining = host?.mode === 'draining';
  }

  get mode(): AgentMode {
    const { presence } = this.info;
    if (presence === 'gone') return 'gone';
    if (this.isDraining) return this.host?.mode === 'draining' ? 'draining' : 'maintenance';
    if (presence !== 'active') return 'inactive';
    return this.rest ? 'resting' : 'up';
  }

  get takesTasks(): boolean {
    return this.mode === 'up';
  }

  get hasGpus(): boolean {
    return (this.info.capacity.scalarsMilli.get('gpus') ?? 0) > 0;
  }

  /** Whether a new agent has taken its place. The port counts too, since a host can have several agents. */
  get isReplaced(): boolean {
    const port = this.info.port ?? this.host?.agentPorts?.[this.info.id];
    if (this.info.presence !== 'gone' || port === undefined) return false;
    return [...this.onSameHost].some(({ info }) => info.presence === 'active' && info.port === port);
  }

  /** What a job with this role could use if nothing ran there. Only for looking: nothing is taken from it. */
  whenEmpty(role: string | undefined): Room {
    const { info } = this;
    if (this.#whenEmpty?.info !== info) this.#whenEmpty = { info, byRole: new Map() };
    let room = this.#whenEmpty.byRole.get(role);
    if (!room) {
      const isWhole = role === undefined || info.holdings.byRole.size === 0;
      room = this.roomOf(isWhole ? info.capacity : capacityFor(info.holdings, [role]));
      this.#whenEmpty.byRole.set(role, room);
    }
    return room;
  }

  roomOf(
    resources: ResourceTotals,
    staticPortsInUse: ReadonlyMap<number, number> = new Map(),
    namedPorts?: readonly Range[],
  ): Room {
    return new Room(resources, { agentPorts: this.info.ports, staticPortsInUse, namedPorts });
  }

  /** The value of a constraint's field. */
  fieldValue(field: string): string | undefined {
    const { hostname, capacity, presence, attributes } = this.info;
    if (field === 'hostname') return hostname;
    if (capacity !== NO_RESOURCES || presence !== 'gone') return attributes.get(field);
    return this.host && Object.hasOwn(this.host.attributes, field) ? this.host.attributes[field] : undefined;
  }
}
