// What the planner tells its users. The shapes are the API's, and each is a snapshot that survives JSON.
import type {
  AgentsQuery,
  AgentView,
  Explanation,
  FailedInstancesView,
  FleetView,
  HostView,
  JobSummary,
  JobView,
  Overview,
  Page,
  Plan,
  PoolView,
  SecretView,
  RecoveryView,
  ServiceEndpoints,
  VersionDiff,
  VersionView,
  VolumeView,
} from '@paceline/api';
import type { Range } from '@paceline/core';
import type { JobFile, JobSpec, PoolRights } from '@paceline/jobspec';
import type { DrainTerms } from '../cluster/drains.js';
import type { PreemptionCounts } from '../placement/preemption/preemptions.js';
import type { FiringOutcome } from '../records/schedules.js';
import type { Sliced } from '../records/slices.js';
import type { Rerun, SubmitOptions } from '../workloads/edits.js';
import type { JobReach } from './job-reach.js';

export type { AgentView, FleetView, HostView, InstanceCounts, JobView, Overview, RecoveryView } from '@paceline/api';

export interface Views {
  /** Costs the same however large the cluster is. */
  readonly overview: () => Overview;
  /** In order of name. `search` is part of a name. */
  readonly jobs: (page: JobsRequest) => Page<JobSummary>;
  /** Those that are neither stopped nor finished: services before batch jobs, and of each those in trouble first. */
  readonly activeJobs: (limit: number) => Page<JobSummary>;
  readonly job: (name: string) => JobView;
  /** The key of the job's tasks in the store. */
  readonly jobId: (name: string) => number;
  /** These three are cheap, and are undefined if nothing has that name. */
  readonly poolOfJob: (name: string) => string | undefined;
  readonly reachOf: (name: string) => JobReach | undefined;
  readonly rightsOfPool: (name: string) => PoolRights | undefined;
  /** In rising order. */
  readonly instanceNumbers: (name: string) => readonly Range[];
  /** Undefined if that version is not kept. */
  readonly specAt: (name: string, version: number) => JobSpec | undefined;
  /** Newest first. */
  readonly versions: (name: string) => VersionView[];
  readonly diff: (name: string, request: DiffRequest) => VersionDiff;
  /** By default those of the present execution. */
  readonly failedInstances: (name: string, execution?: number) => FailedInstances;
  readonly why: (name: string) => Explanation;
  /** What `submit` would do. */
  readonly plan: (file: JobFile, options?: PlanOptions) => Sliced<Plan>;
  /** What `scale`, `restart` or `rollBack` would do. */
  readonly planChange: (name: string, request: JobChangeRequest, secrets?: Secrets) => Sliced<Plan>;
  /** In order of name, so a pool comes before its children. `search` is part of a name. */
  readonly pools: (page: SearchRequest) => Page<PoolView>;
  readonly pool: (name: string) => PoolView;
  /** In order of pool and name. No view has a secret's value. */
  readonly secrets: (page: SecretsRequest) => Page<SecretView>;
  /** In order of id, of which `search` is a part. */
  readonly volumes: (page: VolumesRequest) => Page<VolumeView>;
  /** `search` is part of a hostname. */
  readonly agents: (page: AgentsQuery) => Page<AgentView>;
  readonly agent: (agentId: string) => AgentView | undefined;
  readonly host: (hostname: string) => HostView;
  /** The hosts that an operator has drained or that are due for maintenance, in order of name. */
  readonly drains: (page: SearchRequest) => Page<HostView>;
  /** What draining these hosts together would wait for. */
  readonly planDrain: (hostnames: readonly string[], terms: DrainTerms) => HostView[];
  readonly unfinishedDrains: () => UnfinishedDrain[];
  /** Where the agent's own API listens. */
  readonly agentUrl: (agentId: string) => string | undefined;
  readonly hostnameOf: (agentId: string) => string | undefined;
  /** A service that has not changed since the last call gives the same object. */
  readonly endpoints: () => ServiceEndpoints[];
  readonly countAwaitingPromotion: () => number;
  /** Jobs that wait for their parents, and those of them whose wait will not end by itself. */
  readonly dependencyCounts: () => { readonly awaiting: number; readonly blocked: number };
  readonly volumeCounts: () => VolumeCounts;
  readonly preemptionCounts: () => PreemptionCounts;
  /** Of this term. */
  readonly firingCounts: () => Readonly<Record<FiringOutcome, number>>;
  readonly fleet: () => FleetView;
  readonly recovery: () => RecoveryView;
  readonly diagnostics: () => Diagnostics;
}

/** A draining host that still has tasks. */
export interface UnfinishedDrain {
  readonly hostname: string;
  readonly ageMs: number;
  /** Negative before the deadline, and undefined without one. */
  readonly overdueMs: number | undefined;
}

/** What no user sees, and a simulation must. */
export interface Diagnostics {
  readonly timers: number;
  /** Those that have no outcome yet, with the offers that are kept for them. */
  readonly preemptions: readonly {
    readonly job: string;
    readonly agentId: string;
    readonly offerIds: readonly string[];
  }[];
  /** One for each instance that has room sealed for it. */
  readonly seals: readonly { readonly job: string; readonly agentId: string }[];
  /** Of each pending group, by its job, its key and its first instance. */
  readonly waitingSinceMs: Readonly<Record<string, number>>;
}

export interface SearchRequest {
  readonly limit: number;
  /** The `next` of the page before. */
  readonly after?: string | undefined;
  readonly search?: string | undefined;
}

export interface SecretsRequest extends SearchRequest {
  /** Only the secrets of this pool, or below it. */
  readonly pool?: string | undefined;
  /** The same, for any of a team's pools. */
  readonly within?: readonly string[] | undefined;
}

export interface VolumeCounts {
  readonly byState: Readonly<Record<VolumeView['state'], number>>;
  /** The operations that this term has sent, and that Mesos says have failed. */
  readonly sent: number;
  readonly failed: number;
}

export interface VolumesRequest extends SearchRequest {
  readonly job?: string | undefined;
}

export interface JobsRequest extends SearchRequest {
  /** Only the children of this template. */
  readonly parent?: string | undefined;
  /** Each is `KEY` or `KEY=VALUE`, and a job must have them all. */
  readonly label?: readonly string[] | undefined;
  readonly condition?: readonly JobSummary['condition'][] | undefined;
  /** Only the jobs in this pool, or below it. */
  readonly pool?: string | undefined;
}

/** By default they are compared, and `hidden` in the changes. With `ignored`, a change in one counts as none. */
export type Secrets = 'shown' | 'hidden' | 'ignored' | undefined;

export interface PlanOptions extends SubmitOptions {
  readonly secrets?: Secrets;
}

export type JobChangeRequest =
  | { readonly type: 'scale'; readonly instances: number }
  | { readonly type: 'restart'; readonly instance?: number | undefined }
  | { readonly type: 'rollback'; readonly version?: number | undefined; readonly rerun?: Rerun | undefined };

export interface DiffRequest {
  /** By default the kept version before `to`. */
  readonly from?: number | undefined;
  /** By default the newest. */
  readonly to?: number | undefined;
  readonly secrets?: Secrets;
}

/** Of one execution. */
export interface FailedInstances extends Pick<FailedInstancesView, 'execution' | 'failed' | 'executions'> {
  readonly jobId: number;
  /** The execution's tasks have lower runs. The present one has no such bound. */
  readonly belowRun: number | undefined;
  /** While this stays the same, instances only join the failed ones. */
  readonly revision: string;
  /** For each instance, 1 if it had failed when this view was made, and otherwise 0. */
  readonly flags: () => Uint8Array;
}
