import type { Clock } from './clock.js';
import type { AppliedOperation, TaskStateName } from './model/ledger.js';
import type { KnownSecrets } from './tasks/secrets.js';
import type { Behaviour, SimulatedTask } from './tasks/simulated.js';

export interface AgentSpec {
  readonly hostname?: string | undefined;
  /** As for a Mesos agent: `cpus:4;mem:1024;ports:[31000-32000];cpus(prod):2`. What is left out gets a default. */
  readonly resources?: string | undefined;
  /** Such as `rack:r1;gen:3`. */
  readonly attributes?: string | undefined;
  /** Oversubscribed resources, such as `cpus:1.5`. */
  readonly revocable?: string | undefined;
  readonly region?: string | undefined;
  readonly zone?: string | undefined;
  /** False for an agent without AGENT_OPERATION_FEEDBACK, on which an operation with an id is refused. */
  readonly operationFeedback?: boolean | undefined;
}

export interface TaskEnd {
  readonly taskId: string;
  readonly agentId: string;
  readonly state: TaskStateName;
}

export interface Credential {
  readonly principal: string;
  readonly secret: string;
}

/** The agent fields describe every agent of a count, and are the defaults for those of a list. */
export interface ClusterOptions extends AgentSpec {
  /** Default 1. */
  readonly agents?: number | readonly AgentSpec[] | undefined;
  /** Default 50. */
  readonly allocationIntervalMs?: number | undefined;
  /** Default 15,000. */
  readonly heartbeatIntervalMs?: number | undefined;
  /** The first wait before an unacknowledged update is sent again. Default 10,000. */
  readonly resendIntervalMs?: number | undefined;
  /** Rescinds offers and inverse offers that are held this long. By default they can be held for ever. */
  readonly offerTimeoutMs?: number | undefined;
  /** How long a disconnected agent, or one missing after a failover, has to come back. Default 600,000. */
  readonly agentReturnTimeoutMs?: number | undefined;
  /** With it, agents of other regions are offered only to REGION_AWARE frameworks. */
  readonly masterRegion?: string | undefined;
  /** The most that each role may hold, such as `{ prod: 'cpus:2;mem:512' }`. */
  readonly quotaLimits?: Readonly<Record<string, string>> | undefined;
  /** GET_AGENTS leaves out what is reserved for these roles or held by them, as it does without the VIEW_ROLE ACL. */
  readonly hiddenRoles?: readonly string[] | undefined;
  /** Users that simulated agents lack, so that they drop their tasks. Default `['no-such-user']`. */
  readonly missingUsers?: readonly string[] | undefined;
  /** What the agents' secret resolver finds for each reference. Without it every reference fails, as in Mesos. */
  readonly secrets?: KnownSecrets | undefined;
  /** False for agents without Mesos' volume isolators. They refuse a container's volumes, and ignore a member's. */
  readonly volumeIsolators?: boolean | undefined;
  /** Decides ids, uuids and which calls are hit by chance. */
  readonly seed?: number | undefined;
  /** Overrides what a simulated task's command would do. */
  readonly behaviour?: ((task: SimulatedTask) => Behaviour | undefined) | undefined;
  /** Called when a task really ends, also with its agent. It must not call the master before it returns. */
  readonly onTaskEnd?: ((end: TaskEnd) => void) | undefined;
  /** Called for each accepted offer, with how long it was out. It must not call the master either. */
  readonly onAccept?: ((offerToAcceptMs: number) => void) | undefined;
  /** Called when an agent has changed its reservations or volumes. It must not call the master either. */
  readonly onOperation?: ((applied: AppliedOperation) => void) | undefined;
}

export interface MasterModelOptions extends ClusterOptions {
  readonly clock?: Clock | undefined;
}

export interface FakeMasterOptions extends ClusterOptions {
  /** Default 127.0.0.1. */
  readonly host?: string | undefined;
  /** Default 0, which is any free port. */
  readonly port?: number | undefined;
  /** Runs tasks as real processes. */
  readonly execute?: boolean | undefined;
  /** With `execute`, where volumes keep their files. It outlasts the master. By default it is a temporary folder. */
  readonly volumesDir?: string | undefined;
  /** One leads, the others redirect to it, and a failover moves on to the next. Default 1. */
  readonly masters?: number | undefined;
  /** Turns on basic authentication. */
  readonly credentials?: readonly Credential[] | undefined;
}
