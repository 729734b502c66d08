import type { Job } from '../jobs/job.js';
import { Attached } from '../records/attached.js';
import type { Context } from '../records/context.js';
import type { BackoffRecord } from '../records/stored.js';
import type { Instance } from '../tasks/instance.js';
import type { Task } from '../tasks/task.js';

/** A task that has run this long is sound, so its instance's failures are forgotten. */
export const SOUND_AFTER_MS = 60_000;
/** An instance that has failed this often in a row is in a crash loop. */
export const FAILURES_IN_A_LOOP = 3;
/** A back-off up to this long is not stored, since it is over before a restart is. */
const UNSTORED_DELAY_MS = 1000;

type Backoff = Omit<BackoffRecord, 'jobId'> & { readonly isStored: boolean };

/** Each is by instance number. */
class JobBackoffs {
  readonly all = new Map<number, Backoff>();
  /** Those that have no task, and may not have one yet. */
  readonly waiting = new Set<number>();
  readonly looping = new Set<number>();
}

/** An outdated task says nothing of the new ones that fail beside it. */
function soundAtMs(job: Job, task: Task): number {
  const { state, health, sinceMs } = task.status;
  return state === 'running' && health !== 'unhealthy' && !task.isOutdatedIn(job) ? sinceMs + SOUND_AFTER_MS : Infinity;
}

/** How long each instance that has failed waits before its next task. */
export class Backoffs {
  /** Of all jobs. */
  waitingCount = 0;
  readonly #context: Context;
  readonly #byJob = new Attached<Job, JobBackoffs>(() => new JobBackoffs());

  constructor(context: Context) {
    this.#context = context;
  }

  /** By instance number. */
  of(job: Job): ReadonlyMap<number, Backoff> {
    return this.#byJob.of(job).all;
  }

  countWaiting(job: Job): number {
    return this.#byJob.of(job).waiting.size;
  }

  countLooping(job: Job): number {
    return this.#byJob.of(job).looping.size;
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

  /** Brings the instance's back-off up to date, sets a timer for its next change, and returns it if it remains. */
  review({ job, number, tasks }: Instance): Backoff | undefined {
    const backoff = this.of(job).get(number);
    if (!backoff) return undefined;
    const { nowMs, timers } = this.#context;
    const isOver = nowMs >= backoff.notBeforeMs;
    const changesAtMs = isOver ? Math.min(...tasks.map((task) => soundAtMs(job, task))) : backoff.notBeforeMs;
    if (nowMs >= changesAtMs) {
      this.forget(job, number);
      return undefined;
    }
    timers.set({ kind: 'back-off', jobId: job.id, instance: number }, changesAtMs);
    this.#setWaiting(job, number, !isOver && tasks.every(({ status }) => status.givenUp) && job.wants(number));
    return backoff;
  }

  forget(job: Job, instance: number): void {
    const { step, timers } = this.#context;
    const { all, looping } = this.#byJob.of(job);
    if (all.get(instance)?.isStored) step.writes.push({ type: 'remove-backoff', jobId: job.id, instance });
    all.delete(instance);
    looping.delete(instance);
    this.#setWaiting(job, instance, false);
    timers.cancel({ kind: 'back-off', jobId: job.id, instance });
  }

  forgetAll(job: Job): void {
    for (const instance of this.of(job).keys()) this.forget(job, instance);
  }

  #keep(job: Job, backoff: Backoff): void {
    const { all, looping } = this.#byJob.of(job);
    all.set(backoff.instance, backoff);
    if (backoff.failuresInARow >= FAILURES_IN_A_LOOP) looping.add(backoff.instance);
  }

  #setWaiting(job: Job, instance: number, isWaiting: boolean): void {
    const { waiting } = this.#byJob.of(job);
    this.waitingCount += Number(isWaiting) - Number(waiting.has(instance));
    if (isWaiting) waiting.add(instance);
    else waiting.delete(instance);
  }
}
