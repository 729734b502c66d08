import type { v1 } from './messages.js';

export type MesosTaskState = keyof typeof v1.TaskState;
export type StatusSource = keyof typeof v1.TaskStatus.Source;
export type StatusReason = keyof typeof v1.TaskStatus.Reason;

/** What `TaskInfo.check` last found. It is `empty` before the first check, after a timeout, and once a kill has begun. */
export type CheckResult =
  'empty' | { readonly exitCode: number } | { readonly statusCode: number } | { readonly connected: boolean };

/** What an update says of its task. What Mesos left out, or sent a value for that we do not know, is undefined. */
export interface StatusReport {
  readonly state: MesosTaskState | undefined;
  readonly source: StatusSource | undefined;
  readonly reason: StatusReason | undefined;
  readonly message: string | undefined;
  readonly healthy: boolean | undefined;
  /** Only the updates of a task with a check have it, and not all of those. */
  readonly check?: CheckResult | undefined;
  /** It has a uuid, so it comes from the task's agent, which repeats it until it is acknowledged. */
  readonly needsAck: boolean;
}

export interface StatusUpdate extends Omit<StatusReport, 'needsAck'> {
  readonly taskId: string;
  readonly agentId: string | undefined;
  readonly timestampSeconds: number | undefined;
  /** In hex. Present exactly when the update must be acknowledged. */
  readonly uuid: string | undefined;
}

export interface ReceivedOffer {
  readonly message: v1.Offer.$Properties;
  /** The Offer as Mesos encoded it, which is the cheapest form to hand to another thread. */
  readonly bytes: Uint8Array;
}

/** Scheduled maintenance. `endMs` is undefined when it is open-ended. */
export interface MaintenanceWindow {
  readonly startMs: number;
  readonly endMs: number | undefined;
}

export interface InverseOffer {
  readonly id: string;
  readonly agentId: string | undefined;
  readonly window: MaintenanceWindow;
}

export type OperationState = keyof typeof v1.OperationState;

/** Feedback on an operation that was sent with an id. */
export interface OperationUpdate {
  readonly operationId: string;
  readonly state: OperationState;
  readonly agentId: string | undefined;
  readonly resourceProviderId: string | undefined;
  /** In hex. Present exactly when the update must be acknowledged. */
  readonly uuid: string | undefined;
  readonly message: string | undefined;
}

export type SchedulerEvent =
  | {
      readonly type: 'subscribed';
      readonly frameworkId: string;
      readonly heartbeatMs: number | undefined;
      /** The region of the master's fault domain, if it has one. */
      readonly masterRegion?: string | undefined;
    }
  /** `hasMore`: the master sent these together with the offers of the next event. */
  | { readonly type: 'offers'; readonly offers: readonly ReceivedOffer[]; readonly hasMore?: boolean }
  | { readonly type: 'rescind'; readonly offerId: string }
  | { readonly type: 'inverse-offers'; readonly offers: readonly InverseOffer[] }
  | { readonly type: 'rescind-inverse-offer'; readonly offerId: string }
  | { readonly type: 'update'; readonly update: StatusUpdate }
  | { readonly type: 'operation-update'; readonly update: OperationUpdate }
  | { readonly type: 'message'; readonly agentId: string; readonly executorId: string; readonly data: Uint8Array }
  | { readonly type: 'agent-lost'; readonly agentId: string }
  | {
      readonly type: 'executor-lost';
      readonly agentId: string | undefined;
      readonly executorId: string;
      readonly waitStatus: number | undefined;
    }
  | { readonly type: 'error'; readonly message: string }
  | { readonly type: 'heartbeat' }
  | { readonly type: 'unknown' };

export function maintenanceWindow({ start, duration }: v1.Unavailability.$Properties): MaintenanceWindow {
  const startMs = Math.round(Number(start.nanoseconds) / 1e6);
  return { startMs, endMs: duration ? startMs + Math.round(Number(duration.nanoseconds) / 1e6) : undefined };
}
