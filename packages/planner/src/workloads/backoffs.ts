import type { Job } from '../jobs/job.js';
import type { Context } from '../records/context.js';
import type { TaskStatus } from '../records/stored.js';
import type { Instance } from '../tasks/instance.js';

/** A task that ran this long was sound, so its failure starts the back-off afresh. */
const SOUND_AFTER_MS = 60_000;

export interface Backoff {
  readonly failuresInARow: number;
  readonly notBeforeMs: number;
}

const NONE: ReadonlyMap<number, Backoff> = new Map();

/** How long each instance that has failed waits before its next task. */
export class Backoffs {
  readonly #context: Context;
  readonly #byJob = new WeakMap<Job, Map<number, Backoff>>();

  constructor(context: Context) {
    this.#context = context;
  }

  /** By instance number. */
  of(job: Job): ReadonlyMap<number, Backoff> {
    return this.#byJob.get(job) ?? NONE;
  }

  lengthen({ job, number }: Instance): void {
    const { initialMs, factor, maxMs } = job.policy.backoff;
    const failures = this.of(job).get(number)?.failuresInARow ?? 0;
    const delayMs = initialMs === 0 ? 0 : Math.min(maxMs, initialMs * factor ** failures);
    const notBeforeMs = this.#context.nowMs + Math.round(delayMs);
    const backoffs = this.#byJob.get(job) ?? new Map<number, Backoff>();
    this.#byJob.set(job, backoffs.set(number, { failuresInARow: failures + 1, notBeforeMs }));
    this.#context.timers.set({ kind: 'back-off', jobId: job.id, instance: number }, notBeforeMs);
  }

  /** Call when one of the job's tasks leaves this status. */
  noteRun(job: Job, number: number, { state, health, sinceMs }: TaskStatus): void {
    const wasSound = state === 'running' && health !== 'unhealthy' && this.#context.nowMs - sinceMs >= SOUND_AFTER_MS;
    const backoff = wasSound ? this.of(job).get(number) : undefined;
    if (backoff) this.#byJob.get(job)?.set(number, { ...backoff, failuresInARow: 0 });
  }

  forget({ job, number }: Instance): void {
    this.#byJob.get(job)?.delete(number);
  }

  forgetAll(job: Job): void {
    this.#byJob.delete(job);
  }
}
