// Sends what users did to the scheduler: in order for each job, and several jobs at a time.
import { messageOf } from '@paceline/mesos/errors';
import { BenchError } from '../errors.js';
import type { Scope } from '../harness/scope.js';
import { hasReached, type Counts } from './counts.js';
import type { Gauge } from './gauge.js';
import type { ReplayedJob } from './replayed-job.js';

const REQUESTS_AT_ONCE = 32;
/** How long a job may stand still before the replay stops expecting more of it. */
export const PATIENCE_MS = 10_000;

interface Request {
  /** How far the job had come in the trace when the request was made. */
  readonly after: Counts;
  readonly madeAtMs: number;
  readonly send: () => Promise<unknown>;
}

/**
 * A request waits until its job has come as far as it had in the trace. Users act on what they see: without this, a
 * replay that runs late would delete a job that was deleted only because it had finished.
 */
export class Requests {
  /** The longest that a request waited for its turn. */
  lateMs = 0;
  readonly #scope: Scope;
  readonly #gauge: Gauge;
  readonly #queues = new Map<ReplayedJob, Request[]>();
  /** Jobs whose first request has not left yet, and since when. */
  readonly #held = new Map<ReplayedJob, number>();
  #inFlight = 0;
  #onRoom: (() => void) | undefined;

  constructor(scope: Scope, gauge: Gauge) {
    this.#scope = scope;
    this.#gauge = gauge;
  }

  get isIdle(): boolean {
    return this.#queues.size === 0;
  }

  get isSending(): boolean {
    return this.#inFlight > 0;
  }

  /** Resolves when there is room for another, which holds the reading of the trace to the scheduler's pace. */
  async add(job: ReplayedJob, send: Request['send']): Promise<void> {
    const request = { after: { ...job.recorded }, madeAtMs: performance.now(), send };
    const queue = this.#queues.get(job);
    if (queue) {
      queue.push(request);
      return;
    }
    while (this.#inFlight >= REQUESTS_AT_ONCE) await new Promise<void>((resolve) => (this.#onRoom = resolve));
    this.#queues.set(job, [request]);
    this.#advance(job, performance.now());
  }

  /** Call this often. */
  releaseHeld(): void {
    for (const [job, sinceMs] of this.#held) {
      if (this.#inFlight >= REQUESTS_AT_ONCE) return;
      this.#advance(job, sinceMs);
    }
  }

  /** A request leaves as soon as its job is ready for it, since a wait for the next tick would be timed. */
  noteChange(job: ReplayedJob): void {
    const sinceMs = this.#held.get(job);
    if (sinceMs !== undefined && this.#inFlight < REQUESTS_AT_ONCE) this.#advance(job, sinceMs);
  }

  #advance(job: ReplayedJob, sinceMs: number): void {
    const queue = this.#queues.get(job);
    const request = queue?.[0];
    if (!request) {
      this.#queues.delete(job);
      return;
    }
    const standsStill = job.timedTasks === 0 && performance.now() - Math.max(sinceMs, job.changedAtMs) > PATIENCE_MS;
    const isReady = hasReached(job.actual, request.after);
    if (!isReady && !standsStill) {
      this.#held.set(job, sinceMs);
      return;
    }
    this.#held.delete(job);
    if (!isReady) this.#gauge.skipIdleTime();
    this.lateMs = Math.max(this.lateMs, performance.now() - request.madeAtMs);
    // If the wait for this job timed out, keep its start time, so that the job's later requests do not wait again.
    void this.#send(job, request).then(() => {
      queue.shift();
      this.#advance(job, standsStill ? sinceMs : performance.now());
      this.#onRoom?.();
    });
  }

  async #send(job: ReplayedJob, { send }: Request): Promise<void> {
    this.#inFlight++;
    try {
      await send();
    } catch (error) {
      const cause = messageOf(error);
      this.#scope.fail(new BenchError(`Cannot replay the job ${JSON.stringify(job.shape.name)}. ${cause}`));
    } finally {
      this.#inFlight--;
      this.#gauge.noteActivity();
    }
  }
}
