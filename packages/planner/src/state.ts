import { DeadlineQueue, KillTracker, OfferDemand, Reconciler } from '@paceline/core';
import { FailureProtection } from '@paceline/fleet';
import type { v1 } from '@paceline/mesos/codec';
import { Cluster } from './cluster.js';
import type { Job } from './model/job.js';
import type { Task } from './model/task.js';
import type { Notice } from './notices.js';
import { Outbox } from './outbox.js';
import type { Earmark } from './placement/earmark.js';
import { LaneQueue } from './placement/queue.js';
import { Supply } from './placement/supply.js';
import type { JobRecord, SchedulerRecord, StoredState } from './records.js';
import { Gate } from './recovery/gate.js';
import { Runs } from './recovery/runs.js';
import type { Stray } from './recovery/strays.js';
import type { PlannerSettings } from './settings.js';
import type { Launch } from './tasks/launches.js';

export const timeText = (ms: number): string => new Date(ms).toISOString();

export function newSchedulerRecord(nowMs: number): SchedulerRecord {
  const fleet = { status: 'RUNNING', lastStatusUpdatedTime: timeText(nowMs) } as const;
  return { lastRun: 0, launchesPaused: false, fleet, protectedBy: [] };
}

/** Everything that the planner knows in one term of leadership. The functions that decide all work on it. */
export class State {
  nowMs: number;
  settings: PlannerSettings;
  scheduler: SchedulerRecord;
  /** Undefined while disconnected, and a new object for each stream. */
  subscription: { readonly sinceMs: number; readonly taskCount: number } | undefined = undefined;
  /** Since when launches have been possible without a break. Patience and deadlines count from here at the earliest. */
  launchingSinceMs = 0;

  readonly outbox = new Outbox();
  readonly timers = new DeadlineQueue<() => void>();
  readonly supply = new Supply();
  readonly queue = new LaneQueue();
  earmark: Earmark | undefined = undefined;
  readonly cluster: Cluster;

  readonly jobs = new Map<string, Job>();
  /** Undefined until a list needs it again. */
  sortedJobNames: string[] | undefined = undefined;
  jobsToReview: Job[] = [];
  /** Oldest first. */
  readonly finishedJobs = new Set<Job>();

  /** The stored tasks that have not ended, by id. */
  readonly tasks = new Map<string, Task>();
  liveTaskCount = 0;
  /** Launches by their claim, from reservation until the master is known to have seen them. */
  readonly launches = new Map<object, Launch>();

  readonly demand = new OfferDemand();
  readonly kills = new KillTracker();
  readonly reconciler = new Reconciler();
  reconciledAtMs = 0;
  readonly tasksInDoubt = new Set<Task>();
  /** Only a store from before service ports had one holder can have two jobs with the same one. */
  hasPortClashes = false;
  /** Tasks in doubt whose instances still wait for them. */
  readonly doubts: Gate<Task>;
  readonly strays = new Map<string, Stray>();
  readonly strayKills: Gate<Stray>;
  readonly protection: FailureProtection;
  /** While the store is held, and once the operator API has been asked: the ports of tasks, by their id. */
  listedPorts: ReadonlyMap<string, readonly v1.Port.$Properties[]> | undefined = undefined;
  /** It has been held in this term, so one more task that is newer than it proves nothing. */
  isKnownToBeOld: boolean;
  adoptedCount = 0;
  readonly runs: Runs;

  #writtenScheduler: SchedulerRecord | undefined;

  constructor(stored: StoredState, settings: PlannerSettings, nowMs: number) {
    this.nowMs = nowMs;
    this.settings = settings;
    this.#writtenScheduler = stored.scheduler;
    this.scheduler = stored.scheduler ?? newSchedulerRecord(nowMs);
    this.runs = new Runs(this.scheduler, nowMs);
    this.isKnownToBeOld = this.isHeld;
    this.cluster = new Cluster(stored.hosts, settings, this.outbox, this.supply);
    this.doubts = new Gate(settings.recoveriesPerSecond);
    this.strayKills = new Gate(settings.recoveriesPerSecond);
    this.protection = new FailureProtection(settings.protectAfterFailures);
  }

  /** After a restore nothing is launched or killed until an operator confirms. */
  get isHeld(): boolean {
    return this.scheduler.restore !== undefined;
  }

  get isFleetStopping(): boolean {
    const { status } = this.scheduler.fleet;
    return status === 'STOP_REQUESTED' || status === 'STOPPING' || status === 'STOPPED';
  }

  mayLaunch({ record: { rollout } }: Job): boolean {
    const { launchesPaused, fleet } = this.scheduler;
    if (launchesPaused || this.isHeld) return false;
    const isRollingBack = rollout?.kind === 'rollback' && rollout.state === 'rolling';
    return fleet.status === 'RUNNING' || (fleet.status === 'PROTECTED' && isRollingBack);
  }

  /** The scheduler's record, if it differs from the stored one. */
  takeSchedulerWrite(): SchedulerRecord | undefined {
    const runs = this.runs.takeChange();
    if (runs) this.scheduler = { ...this.scheduler, ...runs };
    return this.scheduler === this.#writtenScheduler ? undefined : (this.#writtenScheduler = this.scheduler);
  }

  saveJob(job: Job, changes: Partial<JobRecord>, updatedAtMs: number = this.nowMs): void {
    job.record = { ...job.record, ...changes, updatedAtMs };
    this.outbox.changedJobs.add(job);
    this.touch(job);
  }

  /** Has the job reviewed as a whole before the next step. */
  touch(job: Job): void {
    if (job.needsReview) return;
    job.needsReview = true;
    this.jobsToReview.push(job);
  }

  touchAt(job: Job, atMs: number): void {
    if (atMs >= job.reviewAtMs) return;
    job.reviewAtMs = atMs;
    this.timers.add(atMs, () => {
      if (job.reviewAtMs !== atMs) return;
      job.reviewAtMs = Infinity;
      this.touch(job);
    });
  }

  warn(code: (Notice & { type: 'warning' })['code'], message: string): void {
    this.outbox.notices.push({ type: 'warning', code, message });
  }
}
