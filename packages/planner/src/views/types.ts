// What the planner tells its users. Each is a snapshot that survives JSON; times are RFC 3339.
import type { Health, Range, TaskState } from '@paceline/core';
import type { FleetRecord } from '@paceline/fleet';
import type { diffJobs, JobFile, JobSpec } from '@paceline/jobspec';
import type { AgentMode } from '../cluster/agent.js';
import type { Survey } from '../placement/explain.js';
import type { JobStatus } from '../records/notices.js';
import type { Sliced } from '../records/slices.js';
import type { RolloutRecord, StopCause, VersionRecord } from '../records/stored.js';
import type { Action, SubmitOptions } from '../workloads/edits.js';

export interface Views {
  overview(): Overview;
  /** In order of name. `search` is part of a name. */
  jobs(page: SearchRequest): Page<JobSummary>;
  job(name: string): JobView;
  /** The key of the job's tasks in the store, and the spec of one of its versions if that is still kept. */
  jobId(name: string): number;
  specAt(name: string, version: number): JobSpec | undefined;
  /** Newest first. */
  versions(name: string): VersionView[];
  why(name: string): Explanation;
  /** What `submit` would do. */
  plan(file: JobFile, options?: PlanOptions): Sliced<Plan>;
  /** In order of agent id. `search` is part of a hostname. */
  agents(page: SearchRequest): Page<AgentView>;
  agent(agentId: string): AgentView | undefined;
  host(hostname: string): HostView;
  /** Where the agent's own API listens. */
  agentUrl(agentId: string): string | undefined;
  hostnameOf(agentId: string): string | undefined;
  /** A service that has not changed since the last call gives the same object. */
  endpoints(): ServiceEndpoints[];
  fleet(): FleetView;
  recovery(): RecoveryView;
  diagnostics(): Diagnostics;
}

/** What no user sees, and a simulation must. */
export interface Diagnostics {
  readonly timers: number;
  /** Of each pending group, by its job, its key and its first instance. */
  readonly waitingSinceMs: Readonly<Record<string, number>>;
}

export interface PageRequest {
  readonly limit: number;
  /** The `next` of the page before. */
  readonly after?: string | undefined;
}

export interface SearchRequest extends PageRequest {
  readonly search?: string | undefined;
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly total: number;
  readonly next: string | undefined;
}

/** Instances, not tasks. `ready` and `healthy` are parts of `running`; the others add up to the job's instances. */
export interface InstanceCounts {
  pending: number;
  starting: number;
  running: number;
  /** Running, and passing the health check if there is one. */
  ready: number;
  /** Passing a health check. */
  healthy: number;
  stopping: number;
  unreachable: number;
  succeeded: number;
  failed: number;
}

export interface JobSummary {
  readonly name: string;
  readonly kind: JobSpec['kind'];
  readonly status: JobStatus;
  readonly instances: number;
  readonly counts: Readonly<InstanceCounts>;
  readonly version: number;
  readonly execution: number;
  /** Changes with every version, and differs from that of any earlier job of this name. */
  readonly etag: string;
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly finishedAt: string | undefined;
}

export interface JobView extends JobSummary {
  readonly spec: JobSpec;
  readonly rollout: RolloutView | undefined;
  /** Of this execution. */
  readonly lastFailure: FailureView | undefined;
  /** Tasks that are on their way out, those of instances that were scaled away among them. */
  readonly stoppingTasks: number;
  /** The last change has yet to reach some instances, so the counts may be behind. */
  readonly sweeping: boolean;
  /** The version that last changed what a task runs. */
  readonly taskVersion: number;
  /** Adopted after a restore. The next submission replaces them. */
  readonly tasksOfUnknownVersion: number;
}

export interface RolloutView extends Pick<RolloutRecord, 'kind' | 'state' | 'fromVersion' | 'failures' | 'reason'> {
  readonly startedAt: string;
  /** Instances that still have a task of another version. */
  readonly outdated: number;
}

export interface FailureView {
  readonly job: string;
  readonly taskId: string;
  readonly hostname: string;
  readonly reason: string | undefined;
  readonly message: string | undefined;
  readonly at: string;
}

export interface VersionView extends Pick<VersionRecord, 'version' | 'spec' | 'cause' | 'actor'> {
  readonly createdAt: string;
}

export interface Explanation extends Pick<Survey, 'obstacles' | 'nearestMiss'> {
  readonly waiting: boolean;
  /** Whole sentences, most important first. There is always at least one. */
  readonly reasons: readonly string[];
}

export interface PlanOptions extends SubmitOptions {
  /** By default they are compared, and `hidden` in the changes. With `ignored`, a change in one counts as none. */
  readonly secrets?: 'shown' | 'hidden' | 'ignored' | undefined;
}

export interface Plan {
  readonly action: Action;
  readonly changes: ReturnType<typeof diffJobs>;
  readonly instances: {
    readonly start: number;
    readonly replace: number;
    readonly stop: number;
    readonly keep: number;
  };
  readonly summary: string;
  /** For a conditional submit. Undefined when the job does not exist. */
  readonly etag: string | undefined;
}

/** Scalars in whole units. */
export interface ResourcesView {
  readonly scalars: Readonly<Record<string, number>>;
  readonly revocableCpus: number;
  readonly ports: readonly Range[];
}

export interface AgentView {
  readonly agentId: string;
  readonly hostname: string;
  /** `maintenance`: a Mesos window is near or open. `inactive`: Mesos makes no offers. `gone`: it left. */
  readonly mode: AgentMode;
  readonly attributes: Readonly<Record<string, string>>;
  readonly capacity: ResourcesView;
  /** In the offers that we hold now. */
  readonly available: ResourcesView;
  /** By our own tasks. */
  readonly used: { readonly cpus: number; readonly mem: number; readonly gpus: number };
  readonly tasks: number;
  readonly maintenance: { readonly start: string; readonly end: string | undefined } | undefined;
}

export interface HostView {
  readonly hostname: string;
  readonly mode: 'up' | 'draining';
  /** Our tasks that are still there, or are out of reach and have not been given up. */
  readonly serviceTasks: number;
  readonly batchTasks: number;
  /** The ids of the first hundred of those that are out of reach. */
  readonly unreachableTasks: readonly string[];
}

export interface ServiceEndpoints {
  readonly job: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly ports: readonly {
    readonly name: string;
    readonly protocol: string;
    readonly servicePort: number | undefined;
    readonly labels: Readonly<Record<string, string>>;
  }[];
  /** Ready tasks that are not about to be killed. `ports` maps names to host ports. */
  readonly endpoints: readonly {
    readonly taskId: string;
    readonly instance: number;
    readonly host: string;
    readonly ports: Readonly<Record<string, number>>;
    /** The master has lost sight of it, and it is kept because it lost sight of all the others too. */
    readonly inDoubt?: true;
  }[];
}

export interface FleetView extends Pick<FleetRecord, 'status' | 'lastStatusUpdatedTime'> {
  /** Tasks that Mesos still holds. A stop is complete at 0. */
  readonly liveTasks: number;
  /** The first hundred tasks that could not be reached. A stopped fleet kills them when they return. */
  readonly unreachableTasks: readonly { readonly taskId: string; readonly hostname: string }[];
  readonly protectedBy: readonly FailureView[];
}

/** What waits for an operator. `sample` holds the first hundred task ids. */
export interface RecoveryView {
  readonly restore: 'waiting' | 'held' | undefined;
  readonly launchesPaused: boolean;
  /** Tasks that Mesos has not yet answered for. */
  readonly unreconciled: number;
  readonly adopted: number;
  readonly unknownTasks: { readonly count: number; readonly paused: boolean; readonly sample: readonly string[] };
  readonly tasksInDoubt: { readonly count: number; readonly paused: boolean; readonly sample: readonly string[] };
  /** While a restore is held: the first hundred jobs that confirming would touch. */
  readonly wouldChange: readonly { readonly job: string; readonly launch: number; readonly kill: number }[];
}

/** Costs the same however large the cluster is. */
export interface Overview {
  readonly frameworkId: string | undefined;
  readonly fleet: FleetRecord['status'];
  readonly launchesPaused: boolean;
  /** Something in `recovery()` waits for an operator. */
  readonly needsConfirmation: boolean;
  readonly jobs: number;
  readonly agents: number;
  readonly heldOffers: number;
  /** Instances that want a task now. */
  readonly pendingInstances: number;
  readonly liveTasks: number;
  readonly tasksInDoubt: number;
  readonly capacity: AgentView['used'];
  readonly used: AgentView['used'];
}

export interface TaskView {
  readonly taskId: string;
  readonly job: string;
  readonly instance: number;
  /** 0 if it is unknown. */
  readonly version: number;
  readonly execution: number;
  readonly state: TaskState;
  readonly mesosState: string | undefined;
  readonly health: Health;
  readonly reason: string | undefined;
  readonly message: string | undefined;
  readonly stopCause: StopCause | undefined;
  readonly ended: boolean;
  readonly agentId: string;
  readonly hostname: string;
  readonly ports: readonly number[];
  readonly launchedAt: string;
  readonly since: string;
}
