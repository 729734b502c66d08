import type { v1 } from '@paceline/mesos/codec';
import type { Cancel } from '../clock.js';
import type { Pool } from '../resources/pool.js';
import { encodeId } from '../wire/encode-id.js';
import type { Attribute } from '../wire/messages.js';
import type { Span } from '../wire/spans.js';

export interface AgentConfig {
  /** From 1, in the order in which hosts joined. An agent that replaces another has the same. */
  readonly hostNumber: number;
  readonly hostname: string;
  readonly ip: string;
  readonly port: number;
  readonly resources: Pool;
  readonly attributes: Attribute[];
  readonly region: string | undefined;
  readonly zone: string | undefined;
  readonly hasOperationFeedback: boolean;
}

/** What the master makes of an agent. `recovered` is in the registry, but not back since a failover. */
export type AgentStanding = 'registered' | 'disconnected' | 'recovered' | 'unreachable' | 'removed';

export interface Drain {
  readonly startedMs: number;
  readonly maxGraceMs: number | undefined;
  readonly marksGone: boolean;
  isDone: boolean;
}

export class Agent {
  readonly id: string;
  readonly encodedId: Span;
  readonly config: AgentConfig;
  readonly hostname: string;
  readonly ip: string;
  readonly port: number;
  readonly url: v1.URL.$Properties;
  readonly domain: v1.DomainInfo.$Properties | undefined;
  readonly registeredMs: number;
  reregisteredMs: number | undefined;
  unreachableMs = 0;

  standing: AgentStanding = 'registered';
  /** The truth about the network, which the master may not have noticed. */
  isPartitioned = false;
  /** Another agent has taken its address, so it never comes back. */
  isReplaced = false;
  /** It can launch no container. */
  isBroken = false;
  cancelTimeout: Cancel | undefined;
  isDeactivated = false;
  drain: Drain | undefined;
  unavailability: v1.Unavailability.$Properties | undefined;

  /** Its resources as its own disk records them, with reservations and volumes. It is replaced, never changed. */
  checkpointed: Pool;
  /** Its resources as the master counts them, which includes operations that never reached it. */
  total: Pool;
  /** Neither offered nor used. */
  free: Pool;
  inverseOfferAnswers: v1.allocator.InverseOfferStatus.$Properties[] = [];

  constructor(id: string, config: AgentConfig, nowMs: number, checkpointed = config.resources) {
    const { hostname, ip, port, region, zone } = config;
    this.id = id;
    this.encodedId = encodeId(id);
    this.config = config;
    this.hostname = hostname;
    this.ip = ip;
    this.port = port;
    // A made-up hostname resolves nowhere, or to another machine.
    this.url = {
      scheme: 'http',
      address: { hostname: hostname === 'localhost' ? hostname : ip, ip, port },
      path: '/slave(1)',
    };
    this.domain = region === undefined ? undefined : faultDomain(region, zone ?? region);
    this.registeredMs = nowMs;
    this.checkpointed = checkpointed;
    this.total = checkpointed.copy();
    this.free = checkpointed.copy();
  }

  /** Whether the master lists it. */
  get isRegistered(): boolean {
    return this.standing === 'registered' || this.standing === 'disconnected';
  }

  /** Whether messages pass between it and the master. */
  get isLinked(): boolean {
    return this.standing === 'registered' && !this.isPartitioned;
  }

  get isOfferable(): boolean {
    return this.standing === 'registered' && !this.isDeactivated;
  }
}

export function faultDomain(region: string, zone: string): v1.DomainInfo.$Properties {
  return { fault_domain: { region: { name: region }, zone: { name: zone } } };
}
