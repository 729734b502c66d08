import type { Cancel } from '../clock.js';
import { rolesOf } from '../validation/call.js';
import type { AgentTest } from '../validation/constraints.js';
import { encodeId } from '../wire/encode-id.js';
import { Capability, type FrameworkInfo, type State } from '../wire/messages.js';
import { State as TaskState } from '../wire/messages.js';
import type { Span } from '../wire/spans.js';

/** Where a subscription's events go. Its methods must not call the model before they return. */
export interface EventSink {
  /** Comes before the first event. Call `disconnect` when the scheduler's end of the stream closes. */
  open(streamId: string, disconnect: () => void): void;
  /** One encoded `scheduler.Event`. */
  event(record: Uint8Array): void;
  /** Called after offers, whose time is running: a sink that gathers events should send them now. */
  flush?(): void;
  /** `ended` is an orderly end of the body, `broken` a lost connection. */
  close(how: 'ended' | 'broken'): void;
}

export interface Stream {
  readonly id: string;
  /** It must copy each record, since the next event may be written over it. */
  readonly sink: EventSink;
  /** Until when a fault swallows its events. */
  silentUntilMs: number;
  cancelHeartbeat: Cancel | undefined;
}

export class Framework {
  readonly id: string;
  readonly encodedId: Span;
  info: FrameworkInfo;
  roles: readonly string[] = [];
  suppressedRoles = new Set<string>();
  constraints = new Map<string, AgentTest>();
  stream: Stream | undefined;
  /** `forgotten` after a failover, until it subscribes or an agent with its tasks comes back, which is `recovered`. */
  standing: 'subscribed' | 'recovered' | 'forgotten' | 'removed' = 'subscribed';
  registeredMs = 0;
  cancelFailoverTimer: Cancel | undefined;
  /** The number of the last offer that it got, so that frameworks with equal shares take turns. */
  lastOfferNumber = -1;

  #capabilityBits = 0;

  constructor(id: string, info: FrameworkInfo) {
    this.id = id;
    this.encodedId = encodeId(id);
    this.info = info;
    this.describe(info);
  }

  describe(info: FrameworkInfo): void {
    this.info = info;
    this.roles = rolesOf(info);
    this.#capabilityBits = (info.capabilities ?? []).reduce((bits, { type }) => bits | (1 << (type ?? 0)), 0);
  }

  can(capability: Capability): boolean {
    return (this.#capabilityBits & (1 << capability)) !== 0;
  }

  /** The state, or TASK_LOST for a framework that is not partition-aware. */
  orLost(state: State): State {
    return this.can(Capability.PARTITION_AWARE) ? state : TaskState.TASK_LOST;
  }
}
