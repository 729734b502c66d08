import type { Job } from '../jobs/job.js';
import { Attached } from '../records/attached.js';
import type { Context } from '../records/context.js';
import type { BackoffRecord, TaskStatus } from '../records/stored.js';

/** A task that ran this long was sound, so its failure starts the back-off afresh. */
const SOUND_AFTER_MS = 60_000;
/** A back-off up to this long is not stored, since it is over before a restart is. */
const UNSTORED_DELAY_MS = 1000;

type Backoff = Omit<BackoffRecord, 'jobId'> & { readonly isStored: boolean };

/** How long each instance that has failed waits before its next task. */
export class Backoffs {
  readonly #context: Context;
  readonly #byJob = new Attached<Job, Map<number, Backoff>>(() => new Map());

  constructor(context: Context) {
    this.#context = context;
  }

  /** By instance number. */
  of(job: Job): ReadonlyMap<number, Backoff> {
    return this.#byJob.of(job);
  }

  load(job: Job, record: BackoffRecord): void {
    // The last leader's clock may have been ahead.
    const notBeforeMs = Math.min(record.notBeforeMs, this.#context.nowMs + job.policy.backoff.maxMs);
    this.#keep(job, { ...record, notBeforeMs, isStored: true });
  }

  lengthen(job: Job, instance: number): void {
    const { initialMs, factor, maxMs } = job.policy.backoff;
    const { failuresInARow = 0, isStored: wasStored = false } = this.of(job).get(instance) ?? {};
    const delayMs = initialMs === 0 ? 0 : Math.min(maxMs, initialMs * factor ** failuresInARow);
    const notBeforeMs = this.#context.nowMs + Math.round(delayMs);
    const backoff = { instance, failuresInARow: failuresInARow + 1, notBeforeMs };
    const isStored = wasStored || delayMs > UNSTORED_DELAY_MS;
    this.#keep(job, { ...backoff, isStored });
    if (isStored) this.#context.step.writes.push({ type: 'backoff', record: { jobId: job.id, ...backoff } });
  }

  /** Call when one of the instance's tasks leaves this status. */
  noteRun(job: Job, instance: number, { state, health, sinceMs }: TaskStatus): void {
    const { nowMs } = this.#context;
    if (state !== 'running' || health === 'unhealthy' || nowMs - sinceMs < SOUND_AFTER_MS) return;
    // A back-off that has not run out is kept, since another of the instance's tasks caused it.
    if (nowMs >= (this.of(job).get(instance)?.notBeforeMs ?? Infinity)) this.forget(job, instance);
  }

  forget(job: Job, instance: number): void {
    const { step, timers } = this.#context;
    if (this.of(job).get(instance)?.isStored) step.writes.push({ type: 'remove-backoff', jobId: job.id, instance });
    this.#byJob.of(job).delete(instance);
    timers.cancel({ kind: 'back-off', jobId: job.id, instance });
  }

  forgetAll(job: Job): void {
    for (const instance of this.of(job).keys()) this.forget(job, instance);
  }

  #keep(job: Job, backoff: Backoff): void {
    const { instance, notBeforeMs } = backoff;
    this.#byJob.of(job).set(instance, backoff);
    this.#context.timers.set({ kind: 'back-off', jobId: job.id, instance }, notBeforeMs);
  }
}
