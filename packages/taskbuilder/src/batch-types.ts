import type { Range, ReservationOptions } from '@paceline/core';
import type { TaskBuildErrorCode } from './errors.js';
import type { SecretValues, TaskSpec } from './task-spec.js';

export interface NamingOptions {
  /** Starts the names of the labels and variables that identify a task. The default is `peloton`. */
  readonly labelPrefix?: string;
  /** A custom executor's id is this and the task id. The default is `thermos-`. */
  readonly executorIdPrefix?: string;
  /** The default is `AuroraExecutor`. */
  readonly executorName?: string;
  /** The Unix user of a task whose spec names none. By default it is the framework's. Docker never gets it as `--user`. */
  readonly defaultUser?: string;
}

/** Launches to build. A batch is self-contained plain data, so any worker can take it. */
export interface BuildBatch extends ReservationOptions {
  readonly frameworkId: string;
  readonly naming: NamingOptions;
  /**
   * Each spec once. Its template is cached under `hash`, and is made again if that comes with another spec or job.
   * A spec may be given as JSON, which is far cheaper to send to a worker, and is parsed only if it is not cached.
   */
  readonly specs: readonly {
    readonly hash: string;
    readonly job: string;
    readonly spec: TaskSpec | string;
    /** Each batch brings them anew, since they are never cached. */
    readonly secretValues?: SecretValues | undefined;
  }[];
  readonly launches: readonly LaunchRequest[];
  /** Never picked as dynamic ports. They must be as `mergeRanges` gives them. */
  readonly namedPorts?: readonly Range[] | undefined;
}

/** Has dynamic ports picked in turn, so that none is used again soon. */
export interface PortRotation {
  /** They are picked from here upwards, and then from the lowest. */
  readonly nextPort: number;
  /** Picked only if no other is free, and then in this order. */
  readonly recentPorts: readonly number[];
}

/** One ACCEPT with one LAUNCH. */
export interface LaunchRequest {
  /** Encoded offers of one agent and one allocation role. */
  readonly offers: readonly Uint8Array[];
  /** Every port of the agent, offered or not, as `mergeRanges` gives them. A static port outside is passed through unclaimed. */
  readonly agentPorts: readonly Range[];
  /** How long the master withholds what the tasks leave unused. */
  readonly refuseSeconds: number;
  readonly groups: readonly TaskGroup[];
  /** Without it, dynamic ports are the lowest that are free, and reserved ones come first. */
  readonly rotation?: PortRotation | undefined;
}

/** Tasks of one spec. The task at index i has the id `<job>-<instances[i]>-<firstRun + i>`. */
export interface TaskGroup {
  /** An index into the batch's `specs`. */
  readonly spec: number;
  readonly instances: readonly number[];
  readonly firstRun: number;
  /** Only for a group of one instance. */
  readonly own?: OwnResources | undefined;
}

/** What the offers hold for one task alone. */
export interface OwnResources {
  /** The reservation with exactly these labels is spent first. What it lacks comes from the rest of the offers. */
  readonly labels: Readonly<Record<string, string>>;
  /** Persistent volumes by their id. Each must be on offer, and appears in the sandbox under `path`. */
  readonly volumes: readonly { readonly id: string; readonly path: string }[];
}

export interface BuiltBatch {
  /** Every encoded Call, end to end. It owns its ArrayBuffer, so it can be transferred. */
  readonly bytes: Uint8Array;
  /** In the order of the requests. */
  readonly launches: readonly BuiltLaunch[];
}

export interface BuiltLaunch {
  /** Where its Call lies in `bytes`. The two are equal when no task could be built. */
  readonly start: number;
  readonly end: number;
  /** The host ports of the tasks that were built: task after task, each in the order of its spec. */
  readonly ports: readonly number[];
  /** With a `rotation`, where the agent's next launch should go on. */
  readonly nextPort?: number | undefined;
  /** `task` counts through all of the launch's groups. */
  readonly failures: readonly { readonly task: number; readonly code: TaskBuildErrorCode; readonly message: string }[];
}
