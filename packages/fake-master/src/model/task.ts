import { v1 } from '@paceline/mesos/codec';
import type { Pool } from '../resources/pool.js';
import type { Details, Execution } from '../tasks/task-executor.js';
import { tasksOf } from '../validation/launch.js';
import { encodeId } from '../wire/encode-id.js';
import { State, type ExecutorInfo, type TaskInfo } from '../wire/messages.js';
import type { Span } from '../wire/spans.js';
import type { Agent } from './agent.js';
import type { Framework } from './framework.js';
import type { InstanceCounts } from './instance-book.js';

/** A status update made on an agent. */
export interface Update {
  readonly serial: number;
  readonly state: State;
  readonly details: Details;
  readonly wallMs: number;
  /** The one that waits behind it. */
  next: Update | undefined;
  /** Once forwarded, the last one forwarded in an earlier state. */
  previous: Update | undefined;
}

/** A custom or default executor. */
export interface Executor {
  readonly id: string;
  readonly framework: Framework;
  readonly info: ExecutorInfo;
  readonly fingerprint: string;
  readonly role: string;
  readonly resources: Pool;
  readonly tasks: Set<Task>;
  /** Ends its own process, where it has one. */
  destroy: (() => void) | undefined;
}

/** The operation that launched some tasks. They keep its bytes, which are a tenth of the size of its objects. */
export interface Origin {
  readonly callBytes: Uint8Array;
  readonly operationIndex: number;
  readonly role: string;
  readonly isGroup: boolean;
}

let lastDecoded: { readonly origin: Origin; readonly tasks: readonly TaskInfo[] } | undefined;

/** One task, as its agent knows it and as the master does. */
export class Task {
  readonly id: string;
  readonly encodedId: Span;
  readonly framework: Framework;
  readonly agent: Agent;
  readonly resources: Pool;
  readonly origin: Origin;
  readonly number: number;
  readonly #index: number;
  executor: Executor | undefined = undefined;
  instanceCounts: InstanceCounts | undefined = undefined;
  instance = 0;

  /** The truth. */
  state: State = State.TASK_STAGING;
  /** False if the launch was sent into a partition. */
  hasArrived = true;
  execution: Execution | undefined = undefined;
  /** The ends of the queue of unacknowledged updates. */
  head: Update | undefined = undefined;
  tail: Update | undefined = undefined;
  resendAtMs = Infinity;
  resendWaitMs = 0;

  /** The newest state that the master has heard of. */
  knownState: State = State.TASK_STAGING;
  forwarded: Update | undefined = undefined;
  /** Whether its resources are missing from the agent's free ones. */
  isCharged = true;
  isKillPending = false;

  constructor(
    id: string,
    framework: Framework,
    agent: Agent,
    resources: Pool,
    origin: Origin,
    index: number,
    number: number,
  ) {
    this.id = id;
    this.encodedId = encodeId(id);
    this.framework = framework;
    this.agent = agent;
    this.resources = resources;
    this.origin = origin;
    this.#index = index;
    this.number = number;
  }

  decodeInfo(): TaskInfo {
    const { origin } = this;
    if (lastDecoded?.origin !== origin) {
      const operation = v1.scheduler.Call.decode(origin.callBytes).accept?.operations?.[origin.operationIndex];
      lastDecoded = { origin, tasks: tasksOf(operation ?? {}) };
    }
    return lastDecoded.tasks[this.#index] as TaskInfo;
  }
}
