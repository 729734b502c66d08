import { fateOf, type Fate } from '@paceline/core';
import { formatTaskId } from '@paceline/taskbuilder';
import type { OwnResources } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import type { Version } from '../jobs/version.js';
import type { TaskLaunch, TaskStatus } from '../records/stored.js';

export const NO_PORTS: readonly number[] = [];

export function launchedStatus(nowMs: number): TaskStatus {
  return {
    state: 'launched',
    mesosState: undefined,
    health: 'unknown',
    readiness: undefined,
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

/** The job that a task works for, and what it was launched as. One left over from a deleted job has none. */
export interface Assignment {
  readonly job: Job;
  readonly version: Version;
  readonly template: Template;
  /** For the launch of a task with volumes: those, and the labels of its reservation. */
  readonly own?: OwnResources;
}

/** What the tasks of one launch have in common. They share one, which halves what the garbage collector must move. */
export interface Origin extends Omit<TaskLaunch, 'run' | 'instance' | 'ports' | 'agentId'> {
  readonly agent: Agent;
  readonly firstRun: number;
}

/** The origin of a stored task. It is `previous`, that of the task before it, if the two were launched together. */
export function originOf(launch: TaskLaunch, agent: Agent, previous?: Origin): Origin {
  const { run, jobId, job, version, execution, hostname, launchedAtMs } = launch;
  const isAlike =
    previous?.launchedAtMs === launchedAtMs &&
    previous.agent === agent &&
    previous.jobId === jobId &&
    previous.version === version &&
    previous.execution === execution &&
    previous.hostname === hostname;
  return isAlike ? previous : { jobId, job, version, execution, agent, hostname, launchedAtMs, firstRun: run };
}

/** A task from the moment that room is reserved for it until it ends. */
export class Task implements TaskLaunch {
  readonly origin: Origin;
  /** Its run, counted from the origin's. A whole run is too large a number to keep without an object of its own. */
  readonly #offset: number;
  readonly instance: number;
  ports = NO_PORTS;
  assignment: Assignment | undefined;
  status: TaskStatus;
  fate: Fate = 'live';
  /** Set until its ACCEPT is known to have landed, or can no longer land. */
  launchId: number | undefined = undefined;
  /** False until then, or until its ACCEPT is answered. Mesos would forget a KILL that came before the task. */
  isKillable = false;
  isStored = false;
  hasUnwrittenStatus = false;
  /** Its job's tasks must share a host or rack, and the others moved away while its own was being drained. */
  isApart = false;
  /** The `Counted` flags under which it is counted now. */
  countedAs = 0;
  /** The constraint counts that include it. After a change of version, a sweep moves it to the new ones. */
  countedIn: object | undefined = undefined;
  /** The last round of reconciliation in which Mesos spoke of it. */
  heardInRound = 0;

  constructor(origin: Origin, run: number, instance: number, status: TaskStatus, assignment: Assignment | undefined) {
    this.origin = origin;
    // Rounding lets V8 see a small integer.
    this.#offset = Math.round(run - origin.firstRun);
    this.instance = instance;
    this.assignment = assignment;
    this.status = status;
    if (status.mesosState) this.fate = fateOf(status.mesosState);
  }

  get run(): number {
    return this.origin.firstRun + this.#offset;
  }

  get jobId(): number {
    return this.origin.jobId;
  }

  get job(): string {
    return this.origin.job;
  }

  get version(): number {
    return this.origin.version;
  }

  get execution(): number {
    return this.origin.execution;
  }

  get agent(): Agent {
    return this.origin.agent;
  }

  get agentId(): string {
    return this.origin.agent.info.id;
  }

  get hostname(): string {
    return this.origin.hostname;
  }

  get launchedAtMs(): number {
    return this.origin.launchedAtMs;
  }

  /** Made when it is asked for, which for most tasks is never. */
  get taskId(): string {
    return formatTaskId(this.job, this.instance, this.run);
  }

  /** It stands for a main task and its sidecars. */
  get isPod(): boolean {
    return this.status.members !== undefined || (this.assignment?.template.sidecarNames.length ?? 0) > 0;
  }

  /** Its instance still relies on it. */
  get isKept(): boolean {
    return !this.status.stop && !this.status.givenUp;
  }

  /** Fit to serve: running, passing whichever checks it has, and not on its way out. */
  get isReady(): boolean {
    return this.status.state === 'running' && this.#isFit;
  }

  /** It was ready, and Mesos says only that it cannot reach it or does not know it. */
  get wasReadyAtLastSight(): boolean {
    return mayStillRun(this.status) && this.status.reached === 'running' && this.#isFit;
  }

  get #isFit(): boolean {
    const { health, readiness, stop } = this.status;
    if (readiness && readiness.state !== 'passing') return false;
    return !stop && (health === 'healthy' || !this.assignment?.template.outline.healthCheck);
  }

  get isOfUnknownVersion(): boolean {
    return this.version < 0;
  }

  /** `job` is its own job, or a draft of it. */
  isOfOldVersionIn(job: Job): boolean {
    if (this.isOfUnknownVersion) return -this.version < (job.record.replacesUnknownBelowVersion ?? 0);
    return job.isOld(this.version, this.instance);
  }

  /** A service's task that should make way for another. Batch tasks are left to finish. */
  isOutdatedIn(job: Job): boolean {
    if (!job.isService) return false;
    if (this.mustLeave(job)) return true;
    const isOld = this.isOfOldVersionIn(job);
    if (!job.staysPut(this.instance)) return isOld;
    // Where an instance stays at an earlier version, the task that does not belong is the one that tried the new.
    return isOld ? job.isLeftOver(this.version, this.instance) : job.isHeldBack(this.instance);
  }

  /** Whether it should make way whatever its version. */
  mustLeave({ record, roster }: Job): boolean {
    if (this.run < (record.rollout?.canary?.restartsBelowRun ?? 0)) return true;
    // A daemon's task has nowhere to move to. A drain takes its instance away instead.
    const isDriven = (this.agent.isDraining && !roster) || this.isApart;
    return (isDriven && !this.hasVolumes) || this.run < (record.restartsBelowRun?.[this.instance] ?? 0);
  }

  /** It stays with them, whatever drains and constraints say. */
  get hasVolumes(): boolean {
    return !!this.assignment?.template.volumes.length;
  }
}
