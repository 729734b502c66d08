import { rangesContain } from '@paceline/core';
import type { JobPolicy, JobSpec } from '@paceline/jobspec';
import type { Lane } from '../placement/lane.js';
import { Rules } from '../placement/rules.js';
import type { JobRecord } from '../records.js';
import type { InstanceCounts, JobStatus, ServiceEndpoints } from '../views.js';
import { Progress } from './progress.js';
import type { Task } from './task.js';
import type { Template } from './template.js';
import type { Version } from './version.js';

export type Phase = 'starting' | 'running' | 'stopping' | 'unreachable';

/** An instance with tasks, or with failures to remember. The others are only numbers in ranges. */
export class Instance {
  readonly job: Job;
  readonly number: number;
  tasks: Task[] = [];
  /** A replacement is wanted, or on its way, while the outdated task still runs. */
  isSurging = false;
  surgingSinceMs = 0;
  failuresInARow = 0;
  notBeforeMs = 0;

  // What it was counted as at its last review.
  /** While it waits for a task, the template of its lane. */
  pendingAs: Template | undefined = undefined;
  phase: Phase | undefined = undefined;
  isReady = false;
  isHealthy = false;
  isAvailable = false;
  /** When one of its tasks will have been ready for long enough. */
  reviewAtMs = Infinity;

  constructor(job: Job, number: number) {
    this.job = job;
    this.number = number;
  }
}

/** Where a service's instances stand in moving to new tasks, for an update or off a draining host. */
export class Moves {
  /** Their one task is outdated, and nothing has been done about it. */
  readonly waiting = new Set<Instance>();
  /** The same, but the task does not serve, so replacing it costs nothing. */
  readonly waitingUnready = new Set<Instance>();
  /** They have, or are about to have, a task too many. */
  readonly surging = new Set<Instance>();
  /** They have a task of an old version that Mesos still holds. */
  readonly ofOldVersion = new Set<Instance>();
  readonly backingOff = new Set<Instance>();
  /** Instances with a task that has been ready for long enough. */
  available = 0;
  /** How far the rollout has come, and when it got there. */
  furthest: { readonly old: number; readonly available: number; readonly atMs: number } | undefined = undefined;
  roomCheckAtMs = 0;
}

export class Job {
  record: JobRecord;
  readonly versions: Map<number, Version>;
  target: Version;
  readonly isService: boolean;
  progress = new Progress();
  rules: Rules;
  readonly instances = new Map<number, Instance>();
  /** The pending instances, by their template. */
  readonly lanes = new Map<Template, Lane>();
  readonly moves = new Moves();
  /** `pending` is derived when the counts are read. */
  readonly counts: Omit<InstanceCounts, 'pending'> = {
    starting: 0,
    running: 0,
    ready: 0,
    healthy: 0,
    stopping: 0,
    unreachable: 0,
    succeeded: 0,
    failed: 0,
  };
  /** Tasks that Mesos holds, and those in doubt that have not been given up. */
  presentTaskCount = 0;
  stoppingTaskCount = 0;
  /** Its entry in the endpoints, until that changes. */
  endpoints: ServiceEndpoints | undefined = undefined;
  /** A service's tasks that were ready when the master lost sight of them. */
  readonly lostSightOf = new Set<Task>();
  readonly tasksOfUnknownVersion = new Set<Task>();
  /** What its live tasks hold, in thousandths of a cpu. */
  share = 0;
  /** When it is next reviewed though nothing happens. */
  reviewAtMs = Infinity;
  announced: { readonly status: JobStatus; readonly version: number } | undefined = undefined;
  haveEndpointsChanged = false;
  needsReview = false;

  constructor(record: JobRecord, versions: readonly Version[]) {
    this.record = record;
    this.versions = new Map(versions.map((version) => [version.record.version, version]));
    const target = this.versions.get(record.version);
    if (!target) throw new Error(`The store lacks version ${record.version} of job ${record.name}.`);
    this.target = target;
    this.isService = target.spec.kind === 'service';
    this.rules = new Rules(target);
  }

  get name(): string {
    return this.record.name;
  }

  get spec(): JobSpec {
    return this.target.spec;
  }

  get policy(): JobPolicy {
    return this.target.policy;
  }

  get etag(): string {
    const { id, version, execution, goal } = this.record;
    return `${id.toString(36)}-${version}-${execution}-${goal}`;
  }

  /** Among equal priorities the lowest goes first, and a rollout gets back the places that it frees. */
  get standing(): number {
    return this.record.rollout?.state === 'rolling' ? -1 : this.share;
  }

  get isFinished(): boolean {
    return this.record.finishedAtMs !== undefined;
  }

  /** Tasks that were adopted after a restore run on until somebody says what the job should run. */
  get hasUnknownTasksToReplace(): boolean {
    return [...this.tasksOfUnknownVersion].some((task) => !task.status.stop && !task.isOfOldVersion);
  }

  get status(): JobStatus {
    const { goal, rollout, finishedAtMs } = this.record;
    if (goal === 'delete') return 'deleting';
    if (finishedAtMs !== undefined) return this.counts.failed > 0 ? 'failed' : 'succeeded';
    if (goal === 'stop') return this.presentTaskCount > 0 ? 'stopping' : 'stopped';
    if (rollout?.state === 'rolling') return rollout.kind === 'update' ? 'updating' : 'rolling-back';
    const { running, succeeded, failed } = this.counts;
    return running + succeeded + failed > 0 || this.spec.instances === 0 ? 'running' : 'pending';
  }

  /** Whether the number is one of the job's instances and still has work to do. */
  isOpen(instance: number): boolean {
    if (!rangesContain(this.record.instanceNumbers, instance)) return false;
    return this.isService || this.progress.outcomeOf(instance) === undefined;
  }

  instanceAt(number: number): Instance {
    let instance = this.instances.get(number);
    if (!instance) this.instances.set(number, (instance = new Instance(this, number)));
    return instance;
  }

  *tasks(): Generator<Task> {
    for (const instance of this.instances.values()) yield* instance.tasks;
  }
}
