// Turns what the engine commits into the events of a trace. It does no I/O.
import type { CommittedStep } from '@paceline/engine';
import type { VersionRecord, Views } from '@paceline/planner';
import type { TraceEvent } from '@paceline/trace';
import { AgentRecorder } from './agents.js';
import { JobRecorder } from './jobs.js';
import { finderIn, TaskRecorder } from './tasks.js';

export class Recorder {
  readonly #elapsedMs: () => number;
  readonly #agents: AgentRecorder;
  readonly #jobs: JobRecorder;
  readonly #tasks: TaskRecorder;

  constructor(emit: (event: TraceEvent) => void, elapsedMs: () => number) {
    this.#elapsedMs = elapsedMs;
    this.#agents = new AgentRecorder(emit);
    this.#jobs = new JobRecorder(emit);
    this.#tasks = new TaskRecorder(emit, this.#jobs);
  }

  /** Writes what the trace does not know yet. Call it at the start, and whenever a term of leadership starts. */
  snapshot(views: Views, wallMs: number): void {
    const ms = this.#elapsedMs();
    this.#agents.snapshot(views, ms);
    this.#jobs.snapshot(views, ms);
    this.#tasks.snapshot(wallMs);
  }

  noteStep({ writes, updates, notices }: CommittedStep, views: Views | undefined): void {
    const ms = this.#elapsedMs();
    const find = finderIn(updates);
    const versionsByJob = new Map<number, VersionRecord[]>();
    this.#agents.noteNotices(notices, views, ms);
    const reruns = notices.flatMap(
      (notice) => (notice.type === 'rerun-unfinished' && this.#jobs.byName(notice.job)) || [],
    );
    for (const job of reruns) job.noteRerun();
    // A commit lists a new job after its first launches, and a trace must name it before them.
    for (const write of writes) {
      if (write.type === 'version') {
        const { record } = write;
        versionsByJob.set(record.jobId, [...(versionsByJob.get(record.jobId) ?? []), record]);
      } else if (write.type === 'job') {
        this.#jobs.noteJob(write.record, versionsByJob.get(write.record.id) ?? [], views, ms);
      }
    }
    for (const job of reruns) this.#jobs.tellRerun(job, ms);
    for (const write of writes) {
      if (write.type === 'launches') this.#tasks.noteLaunches(write.tasks, ms);
      else if (write.type === 'statuses') this.#tasks.noteStatuses(write.runs, write.status, find, ms);
      else if (write.type === 'remove-job') this.#jobs.noteRemoved(write.jobId, ms);
    }
  }
}
