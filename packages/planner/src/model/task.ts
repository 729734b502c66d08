import { fateOf, type Fate } from '@paceline/core';
import { formatTaskId } from '@paceline/taskbuilder';
import type { TaskLaunch, TaskStatus } from '../records.js';
import type { Launch } from '../tasks/launches.js';
import type { Instance } from './job.js';
import type { Node } from './node.js';
import type { Template } from './template.js';
import type { Version } from './version.js';

export const NO_PORTS: readonly number[] = [];

export function launchedStatus(nowMs: number): TaskStatus {
  return {
    state: 'launched',
    mesosState: undefined,
    health: 'unknown',
    reason: undefined,
    message: undefined,
    sinceMs: nowMs,
    runningSinceMs: undefined,
    reached: 'master',
    stop: undefined,
    givenUp: false,
    ended: false,
  };
}

export function mayStillRun({ mesosState }: TaskStatus): boolean {
  return mesosState === 'TASK_UNREACHABLE' || mesosState === 'TASK_UNKNOWN';
}

/** A task's place in a job. One left over from a deleted job or an earlier execution has none. */
export interface Seat {
  readonly instance: Instance;
  readonly version: Version;
  readonly template: Template;
}

/** A task from the moment that room is reserved for it until it ends. */
export class Task implements TaskLaunch {
  readonly taskId: string;
  readonly run: number;
  readonly jobId: number;
  readonly job: string;
  readonly instance: number;
  readonly version: number;
  readonly execution: number;
  readonly agentId: string;
  readonly hostname: string;
  readonly launchedAtMs: number;
  ports: readonly number[];

  readonly node: Node;
  seat: Seat | undefined = undefined;
  /** Set until its ACCEPT is known to have landed, or can no longer land. */
  launch: Launch | undefined = undefined;
  isStored = false;
  hasUnwrittenStatus = false;
  /** A drain that was called off left it behind its CLUSTER. */
  isApart = false;
  /** The `Tally` flags that it is counted under, and the values that its job's constraints counted. */
  tallies = 0;
  constraintValues: readonly (string | undefined)[] | undefined = undefined;

  status: TaskStatus;
  fate: Fate = 'live';

  constructor(launch: TaskLaunch, status: TaskStatus, node: Node) {
    this.taskId = formatTaskId(launch.job, launch.instance, launch.run);
    this.run = launch.run;
    this.jobId = launch.jobId;
    this.job = launch.job;
    this.instance = launch.instance;
    this.version = launch.version;
    this.execution = launch.execution;
    this.agentId = node.agent.id;
    this.hostname = launch.hostname;
    this.launchedAtMs = launch.launchedAtMs;
    this.ports = launch.ports;
    this.node = node;
    this.status = status;
    if (status.mesosState) this.fate = fateOf(status.mesosState);
  }

  /** Its instance still relies on it. */
  get isKept(): boolean {
    return !this.status.stop && !this.status.givenUp;
  }

  /** Fit to serve: running, healthy if it is checked, and not on its way out. */
  get isReady(): boolean {
    return this.status.state === 'running' && this.#isFit;
  }

  /** It was ready, and Mesos says only that it cannot reach it or does not know it. */
  get wasReadyAtLastSight(): boolean {
    return mayStillRun(this.status) && this.status.reached === 'running' && this.#isFit;
  }

  get #isFit(): boolean {
    const { health, stop } = this.status;
    return !stop && (health === 'healthy' || !this.seat?.template.outline.healthCheck);
  }

  get isOfUnknownVersion(): boolean {
    return this.version < 0;
  }

  get isOfOldVersion(): boolean {
    if (!this.seat) return true;
    const { target, record } = this.seat.instance.job;
    if (this.isOfUnknownVersion) return -this.version < (record.replacesUnknownBelowVersion ?? 0);
    const wanted = target.templateFor(this.instance);
    return wanted !== this.seat.template && wanted.key !== this.seat.template.key;
  }

  /** A service's task that should make way for another. Batch tasks are left to finish. */
  get isOutdated(): boolean {
    return this.seat?.instance.job.isService === true && (this.node.isDraining || this.isApart || this.isOfOldVersion);
  }
}
