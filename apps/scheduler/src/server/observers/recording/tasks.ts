// The hot path of a recording. It touches each task three times, and writes one event for each job in a commit.
import type { UpdateBatch } from '@paceline/mesos/codec';
import { isOverdue, type TaskLaunch, type TaskStatus } from '@paceline/planner';
import { parseTaskId } from '@paceline/taskbuilder';
import type { Outcome, TraceEvent } from '@paceline/trace';
import type { JobRecorder, TracedJob } from './jobs.js';

type EventOf<Type> = Extract<TraceEvent, { type: Type }>;

interface LiveTask {
  readonly job: TracedJob;
  readonly instance: number;
  /** When it was first known to run or, until then, when it was launched. */
  sinceMs: number;
  isRunning: boolean;
  wasGivenUp: boolean;
}

/** Finds a task by its run among the updates of a commit. */
export type TaskFinder = (run: number) => { readonly job: string; readonly instance: number } | undefined;

export function finderIn(updates: readonly UpdateBatch[]): TaskFinder {
  let byRun: Map<number, ReturnType<TaskFinder>> | undefined;
  // Built on demand, since only tasks from before the snapshot need it.
  return (run) => {
    byRun ??= new Map(
      updates
        .flatMap((batch) => [...batch])
        .flatMap(({ taskId }) => parseTaskId(taskId) ?? [])
        .map((id) => [id.run, id]),
    );
    return byRun.get(run);
  };
}

function outcomeOf(status: TaskStatus): Outcome {
  const { state, stop, reached } = status;
  // The success of a task that a rerun replaced counts for nothing.
  if (state === 'succeeded') return stop?.cause === 'replaced' ? 'killed' : 'finished';
  if (state === 'lost' || state === 'unreachable') return reached === 'master' ? 'dropped' : 'lost';
  // A kill that a replay would not repeat, as after a failed health check or by an operator, is the task's own failure.
  return stop && !isOverdue(status) && stop.cause !== 'killed' ? 'killed' : 'failed';
}

export class TaskRecorder {
  readonly #emit: (event: TraceEvent) => void;
  readonly #jobs: JobRecorder;
  readonly #liveByRun = new Map<number, LiveTask>();
  /** The snapshot already holds what happened before it, though that may be committed later. */
  #snapshotAtMs = 0;

  constructor(emit: (event: TraceEvent) => void, jobs: JobRecorder) {
    this.#emit = emit;
    this.#jobs = jobs;
  }

  snapshot(wallMs: number): void {
    this.#snapshotAtMs = wallMs;
    this.#liveByRun.clear();
  }

  noteLaunches(tasks: readonly TaskLaunch[], ms: number): void {
    const events = new Map<TracedJob, EventOf<'launched'>>();
    for (const task of tasks) {
      const job = this.#jobs.byId(task.jobId);
      if (job?.facts.execution !== task.execution || task.launchedAtMs < this.#snapshotAtMs) continue;
      const instance = job.instanceNumber(task.instance, false);
      this.#liveByRun.set(task.run, { job, instance, sinceMs: task.launchedAtMs, isRunning: false, wasGivenUp: false });
      const event = events.get(job);
      if (event) event.instances.push(instance);
      else events.set(job, { ms, type: 'launched', job: job.number, instances: [instance] });
    }
    for (const event of events.values()) this.#emit(event);
  }

  noteStatuses(runs: readonly number[], status: TaskStatus, find: TaskFinder, ms: number): void {
    if (status.ended || status.givenUp) this.#noteEnds(runs, status, find, ms);
    else if (status.state === 'running') this.#noteRunning(runs, status.sinceMs);
  }

  #noteRunning(runs: readonly number[], sinceMs: number): void {
    for (const run of runs) {
      const task = this.#liveByRun.get(run);
      if (!task || task.isRunning) continue;
      task.isRunning = true;
      task.sinceMs = sinceMs;
    }
  }

  #noteEnds(runs: readonly number[], status: TaskStatus, find: TaskFinder, ms: number): void {
    const outcome = outcomeOf(status);
    const events = new Map<TracedJob, EventOf<'ended'>>();
    for (const run of runs) {
      const task = this.#liveByRun.get(run) ?? this.#olderTask(run, status, find);
      if (!task) continue;
      if (status.ended) this.#liveByRun.delete(run);
      // It has been recorded as lost. If it returns, only a success changes what becomes of its instance.
      if (task.wasGivenUp && outcome !== 'finished') continue;
      task.wasGivenUp = status.givenUp;
      const ranMs = Math.max(0, Math.round(status.sinceMs - task.sinceMs));
      let event = events.get(task.job);
      if (!event) {
        event = { ms, type: 'ended', job: task.job.number, outcome, instances: [], ranMs: [] };
        events.set(task.job, event);
      }
      event.instances.push(task.instance);
      event.ranMs.push(ranMs);
    }
    for (const event of events.values()) this.#emit(event);
  }

  /** A task that was launched before the snapshot counts as running since then. */
  #olderTask(run: number, { givenUp, sinceMs }: TaskStatus, find: TaskFinder): LiveTask | undefined {
    const id = givenUp || sinceMs < this.#snapshotAtMs ? undefined : find(run);
    const job = id && this.#jobs.byNameAtSnapshot(id.job);
    if (!job || run < job.facts.id) return undefined;
    return {
      job,
      instance: job.instanceNumber(id.instance, true),
      sinceMs: this.#snapshotAtMs,
      isRunning: true,
      wasGivenUp: false,
    };
  }
}
