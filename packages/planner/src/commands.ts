import type { FleetRequest, FleetStatus } from '@paceline/fleet';
import type { JobSpec } from '@paceline/jobspec';
import type { FleetView, HostView, JobView, Plan, RecoveryView } from './views.js';

export type Action = Plan['action'] | 'resume';

/** What users can ask for. A command that throws a `Refusal` has changed nothing. */
export interface Commands {
  submit(spec: JobSpec, request: SubmitRequest): { readonly action: Action; readonly job: JobView };
  scale(name: string, instances: number, request: JobRequest): JobView;
  /** Kills the job's tasks and keeps the job. */
  stop(name: string, request: JobRequest): JobView;
  /** Resumes a stopped job, or starts a new execution of a finished batch job. */
  start(name: string, request: JobRequest): JobView;
  /** Kills the job's tasks, then forgets it. */
  delete(name: string, request: JobRequest): JobView;
  /** Rolls a service onto fresh tasks. */
  restart(name: string, request: JobRequest): JobView;
  /** Without a version, returns to the last one that differs in more than its instance count. */
  rollBack(name: string, version: number | undefined, request: JobRequest): JobView;
  setHostMode(hostname: string, mode: HostView['mode']): HostView;
  setLaunchesPaused(paused: boolean): RecoveryView;
  /** Lets a restored store subscribe, held. */
  subscribeRestored(): RecoveryView;
  /** Ends the hold after a restore, and lets the kills and replacements that are paused go ahead. */
  confirmRecovery(): RecoveryView;
  requestFleet(request: FleetRequest): FleetView;
  /** The fleet manager's conditional update. */
  moveFleet(expected: FleetStatus, next: FleetStatus, at: Date): boolean;
}

export interface JobRequest {
  readonly actor: string;
  /** Refuse unless the job has this etag. `*` asks only that it exists. */
  readonly ifMatch?: string | undefined;
  /** A request that the job has seen lately with this key changes nothing. */
  readonly idempotencyKey?: string | undefined;
}

export interface SubmitRequest extends JobRequest {
  /** Refuse if the job exists. */
  readonly mustBeNew?: boolean | undefined;
  /** If the spec is unchanged, also do what `start` does. */
  readonly start?: boolean | undefined;
}

export type RefusalCode =
  | 'job-not-found'
  | 'host-not-found'
  | 'version-not-found'
  | 'precondition-failed'
  | 'job-deleting'
  | 'wrong-kind'
  | 'unknown-role'
  | 'too-many-jobs'
  | 'not-restored'
  | 'not-reconciled';

/** Its message gives the cause and the remedy. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}
