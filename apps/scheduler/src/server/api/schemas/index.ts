// The API's bodies as types, for its clients. Importing this file loads nothing.
import type { TaskEvent } from '@paceline/core';
import type { EngineStatus } from '@paceline/engine';
import type { Commands, JobStatus, JobView, Overview, ResourcesView, ServiceEndpoints } from '@paceline/planner';

export type {
  AgentView,
  Explanation,
  FailureView,
  FleetView,
  HostView,
  InstanceCounts,
  JobStatus,
  JobSummary,
  JobView,
  Overview,
  Plan,
  RecoveryView,
  ResourcesView,
  RolloutView,
  ServiceEndpoints,
  TaskView,
  VersionView,
} from '@paceline/planner';

export type Access = 'admin' | 'read';

export interface ListBody<Item> {
  readonly items: readonly Item[];
  readonly total?: number | undefined;
  /** Pass it as `after` to get the next page. Absent on the last one. */
  readonly next?: string | undefined;
}

export interface SubmitBody extends JobView {
  readonly action: ReturnType<Commands['submit']>['action'];
}

export interface LogsBody {
  readonly taskId: string;
  /** Whether the task had ended before the file was read. */
  readonly ended: boolean;
  readonly size: number;
  /** Where `data` starts in the file. */
  readonly offset: number;
  /** Base64. */
  readonly data: string;
}

export interface EndpointsBody {
  readonly services: readonly ServiceEndpoints[];
}

export interface StatusBody extends Overview, EngineStatus {
  readonly masterUrl: string | undefined;
  readonly version: string;
  /** Since this process started. */
  readonly tasksLaunched: number;
  /** What the caller's token allows. */
  readonly access: Access;
}

/** One fault in a job file. */
export interface JobProblemBody {
  readonly message: string;
  readonly path?: string | undefined;
  readonly line?: number | undefined;
  readonly column?: number | undefined;
}

/** RFC 9457. */
export interface ProblemBody {
  readonly type: string;
  readonly title: string;
  readonly status: number;
  readonly code: string;
  /** The cause and the remedy. */
  readonly detail: string;
  readonly problems?: readonly JobProblemBody[] | undefined;
}

/** The `data` of a server-sent event, whose name is the `type`. */
export type ApiEvent =
  | ({ readonly type: 'task'; readonly job: string | undefined } & TaskEvent)
  | { readonly type: 'job'; readonly job: string; readonly status: JobStatus | 'deleted'; readonly version: number }
  | {
      readonly type: 'host';
      readonly cause: string;
      readonly agentId: string;
      readonly hostname: string;
      readonly available: ResourcesView;
    }
  | { readonly type: 'subscription'; readonly state: 'subscribed' | 'resubscribed'; readonly frameworkId: string }
  | { readonly type: 'subscription'; readonly state: 'disconnected'; readonly cause: string }
  | { readonly type: 'fleet'; readonly status: Overview['fleet'] };
