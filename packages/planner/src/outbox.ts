import type { SchedulerCall, StatusUpdate } from '@paceline/mesos/codec';
import type { Job } from './model/job.js';
import type { Task } from './model/task.js';
import type { Notice } from './notices.js';
import type { SchedulerRecord, TaskStatus, Write } from './records.js';

export interface Call {
  readonly message: SchedulerCall;
  /** For an ACCEPT, how many tasks it launches and when its newest offer arrived. */
  readonly launch?: { readonly taskCount: number; readonly offeredAtMs: number };
  /** Asked just before sending. False means that the call must be dropped. */
  readonly mayLeave?: () => boolean;
  readonly onEnd?: (wasAnswered: boolean) => void;
}

/** What the planner decided. Nothing else in a step may happen before its writes are durable. */
export interface Step {
  readonly writes: readonly Write[];
  readonly calls: readonly Call[];
  /** To be acknowledged and published. */
  readonly updates: readonly StatusUpdate[];
  readonly notices: readonly Notice[];
}

function equalStatuses(a: TaskStatus, b: TaskStatus): boolean {
  return (
    a.sinceMs === b.sinceMs &&
    a.state === b.state &&
    a.health === b.health &&
    a.reason === b.reason &&
    a.message === b.message &&
    a.runningSinceMs === b.runningSinceMs &&
    a.reached === b.reached &&
    a.stop?.cause === b.stop?.cause &&
    a.stop?.killAtMs === b.stop?.killAtMs &&
    a.givenUp === b.givenUp &&
    a.ended === b.ended
  );
}

/** Gathers the next step. A record that changes many times before the step is taken is written once. */
export class Outbox {
  writes: Write[] = [];
  calls: Call[] = [];
  updates: StatusUpdate[] = [];
  notices: Notice[] = [];
  /** They go last, so that nothing written before them brings the removed rows back. */
  removals: Write[] = [];
  readonly changedJobs = new Set<Job>();
  readonly jobsWithProgress = new Set<Job>();
  launchedTasks = 0;
  #changedTasks: Task[] = [];
  readonly #latestStatuses = new Map<TaskStatus['mesosState'], TaskStatus>();

  /** Tasks that change alike share one status, which saves memory and lets the store write them together. */
  shared(status: TaskStatus): TaskStatus {
    const latest = this.#latestStatuses.get(status.mesosState);
    if (latest && equalStatuses(latest, status)) return latest;
    this.#latestStatuses.set(status.mesosState, status);
    return status;
  }

  writeStatusOf(task: Task): void {
    if (task.hasUnwrittenStatus) return;
    task.hasUnwrittenStatus = true;
    this.#changedTasks.push(task);
  }

  take(scheduler: SchedulerRecord | undefined): Step {
    const { calls, updates, notices } = this;
    const writes = this.writes.concat(this.#takeStatuses(), this.#takeJobs(), this.removals);
    if (scheduler) writes.push({ type: 'scheduler', record: scheduler });
    [this.writes, this.calls, this.updates, this.notices, this.removals] = [[], [], [], [], []];
    this.launchedTasks = 0;
    return { writes, calls, updates, notices };
  }

  #takeStatuses(): Write[] {
    const runsByStatus = new Map<TaskStatus, number[]>();
    for (const task of this.#changedTasks) {
      task.hasUnwrittenStatus = false;
      const runs = runsByStatus.get(task.status);
      if (runs) runs.push(task.run);
      else runsByStatus.set(task.status, [task.run]);
    }
    this.#changedTasks = [];
    return [...runsByStatus].map(([status, runs]) => ({ type: 'statuses', status, runs }));
  }

  #takeJobs(): Write[] {
    const writes: Write[] = [...this.changedJobs].map(({ record }) => ({ type: 'job', record }));
    for (const { record, progress } of this.jobsWithProgress) {
      for (const page of progress.takeChanges()) {
        writes.push({ type: 'progress', record: { jobId: record.id, execution: record.execution, ...page } });
      }
    }
    this.changedJobs.clear();
    this.jobsWithProgress.clear();
    return writes;
  }
}
