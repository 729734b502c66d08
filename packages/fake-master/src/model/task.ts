import { v1 } from '@paceline/mesos/codec';
import type { Pool } from '../resources/pool.js';
import type { DefaultExecutor } from '../tasks/default-executor.js';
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
  /** That of its first task. */
  readonly number: number;
  readonly role: string;
  readonly resources: Pool;
  readonly tasks: Set<Task>;
  /** Ends its own process, where it has one. */
  destroy: (() => void) | undefined;
  /** Set once Mesos' own default executor has started as this one. */
  builtIn: DefaultExecutor | undefined;
}

/** The operation that launched some tasks. They keep its bytes, which are a tenth of the size of its objects. */
export interface Origin {
  /** As Latin-1 text, because every 64 MiB of long-lived buffers make V8 collect its whole heap. */
  readonly callBytes: string;
  readonly operationIndex: number;
  readonly role: string;
  readonly isGroup: boolean;
}

/** One task, as its agent knows it and as the master does. */
export interface Task {
  readonly id: string;
  readonly encodedId: Span;
  readonly framework: Framework;
  readonly agent: Agent;
  readonly resources: Pool;
  readonly origin: Origin;
  /** Its place among the tasks of its origin. */
  readonly index: number;
  readonly number: number;
  executor: Executor | undefined;
  instanceCounts: InstanceCounts | undefined;
  instance: number;

  /** The truth. */
  state: State;
  /** False if the launch was sent into a partition. */
  hasArrived: boolean;
  execution: Execution | undefined;
  /** The ends of the queue of unacknowledged updates. */
  head: Update | undefined;
  tail: Update | undefined;
  resendAtMs: number;
  resendWaitMs: number;

  /** The newest state that the master has heard of. */
  knownState: State;
  forwarded: Update | undefined;
  /** Whether its resources are missing from the agent's free ones. */
  isCharged: boolean;
  isKillPending: boolean;
}

type Admission = Pick<Task, 'id' | 'framework' | 'agent' | 'resources' | 'origin' | 'index' | 'number'>;

/** A literal and not a class, because V8 learns that a literal's objects live long, and then never copies them. */
export function newTask({ id, framework, agent, resources, origin, index, number }: Admission): Task {
  return {
    id,
    encodedId: encodeId(id),
    framework,
    agent,
    resources,
    origin,
    index,
    number,
    executor: undefined,
    instanceCounts: undefined,
    instance: 0,
    state: State.TASK_STAGING,
    hasArrived: agent.isLinked,
    execution: undefined,
    head: undefined,
    tail: undefined,
    resendAtMs: Infinity,
    resendWaitMs: 0,
    knownState: State.TASK_STAGING,
    forwarded: undefined,
    isCharged: true,
    isKillPending: false,
  };
}

let lastDecoded: { readonly origin: Origin; readonly tasks: readonly TaskInfo[] } | undefined;

export function decodeInfo({ origin, index }: Task): TaskInfo {
  if (lastDecoded?.origin !== origin) {
    const call = v1.scheduler.Call.decode(Buffer.from(origin.callBytes, 'latin1'));
    const operation = call.accept?.operations?.[origin.operationIndex];
    lastDecoded = { origin, tasks: tasksOf(operation ?? {}) };
  }
  return lastDecoded.tasks[index] as TaskInfo;
}
