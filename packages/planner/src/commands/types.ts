import type { PoolView, SetPool, Triggered, VolumeView } from '@paceline/api';
import type { FleetRequest, FleetStatus } from '@paceline/fleet';
import type { JobFile, PoolSpec } from '@paceline/jobspec';
import type { DrainTerms } from '../cluster/drains.js';
import type { FleetView, HostView, JobView, RecoveryView } from '../views/types.js';
import type { Action, Rerun, SubmitOptions } from '../workloads/edits.js';
import type { SecretCommands } from './secrets.js';
import type { DestroyRequest } from './volumes.js';

export type { Rerun };

/** What users can ask for. A command that throws a `Refusal` has changed nothing. */
export interface Commands extends SecretCommands {
  submit(file: JobFile, request: SubmitRequest): { readonly action: Action; readonly job: JobView };
  scale(name: string, instances: number, request: JobRequest): JobView;
  /** Kills the job's tasks and keeps the job. */
  stop(name: string, request: StopRequest): JobView;
  /** Resumes a stopped job, or starts a new execution of a finished batch job. */
  start(name: string, request: StartRequest): JobView;
  /** Kills the job's tasks, then forgets it. */
  delete(name: string, request: StopRequest): JobView;
  /** Rolls a service onto fresh tasks, or gives one instance of any job a fresh task. */
  restart(name: string, request: RestartRequest): JobView;
  kill(name: string, request: KillRequest): JobView;
  /** Without a version, returns to the job's `rollbackVersion`. */
  rollBack(name: string, version: number | undefined, request: RollBackRequest): JobView;
  /** Lets an update go on from its canaries to the other instances. */
  promote(name: string, request: JobRequest): JobView;
  /** Fires a template now, as far as its `overlap` allows. */
  trigger(name: string, request: JobRequest): Triggered;
  /** For all of them, or for none if one is unknown. */
  setHostModes(hostnames: readonly string[], mode: HostView['mode'], request?: HostRequest): HostView[];
  /** Creates or replaces all of them, or none. The refusal is a `PoolsRefusal`. */
  setPools(specs: readonly PoolSpec[]): SetPool[];
  deletePool(name: string): PoolView;
  destroyVolume(id: string, request: DestroyRequest): VolumeView;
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
  /** Throws a `Refusal` if the caller may not make the change. A repeat changes nothing, so it is not checked. */
  readonly checkAllowed?: (() => void) | undefined;
}

export interface SubmitRequest extends JobRequest, SubmitOptions {
  /** Refuse if the job exists. */
  readonly mustBeNew?: boolean | undefined;
}

export interface Force {
  /** Give up the tasks that are out of reach now, instead of waiting for them. */
  readonly force?: boolean | undefined;
}

export interface StartRequest extends JobRequest {
  /** Run a batch job's failed instances again, within its execution. */
  readonly failed?: boolean | undefined;
}

export interface RestartRequest extends JobRequest {
  readonly instance?: number | undefined;
}

/** It names an instance or a task. */
export interface KillRequest extends RestartRequest {
  readonly taskId?: string | undefined;
}

export type HostRequest = DrainTerms & Force;
export type StopRequest = JobRequest & Force;
export type RollBackRequest = JobRequest & Pick<SubmitOptions, 'rerun'>;
