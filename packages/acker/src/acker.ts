export const DEFAULT_CONCURRENCY = 512;
const DEFAULT_CAPACITY = 1_000_000;
/** Below this many spent slots, compacting the queue costs more than it frees. */
const MIN_SLOTS_TO_COMPACT = 1024;
/** The waits double, and add up to 6.35 s. An agent resends its update after 10 s, so more would gain little. */
const FIRST_RETRY_MS = 50;
const MAX_RETRIES = 7;

export interface Ack {
  readonly agentId: string;
  readonly taskId: string;
  readonly uuid: string;
}

/** What an ack needs of a status update. */
export interface Acknowledgeable {
  readonly agentId: string | undefined;
  readonly taskId: string;
  readonly uuid: string | undefined;
}

export type AckOutcome = 'queued' | 'skipped' | 'duplicate' | 'full';

export interface AckCounts {
  readonly sent: number;
  /** Attempts that failed, whether or not another followed. */
  readonly failed: number;
  readonly deduplicated: number;
  /** Given up unsent: the backlog was full, or the acker was closed first. */
  readonly dropped: number;
}

export interface AckerOptions {
  /** Sends one ack and calls `done`, at once or later. Throwing counts as a failure. */
  readonly send: (ack: Ack, done: (error?: Error) => void) => void;
  /** Acks in flight at once. Default 512. */
  readonly concurrency?: number;
  /** The largest backlog. Beyond it an ack is dropped and counted, and the agent resends. Default 1,000,000. */
  readonly capacity?: number;
  /** Asked after each failure. False gives the ack up, as is right while there is no subscription. */
  readonly mayRetry?: (error: Error) => boolean;
  /** Called after each attempt ends, either way. */
  readonly onProgress?: () => void;
  /** Replaces `setTimeout`, for virtual time. Returns a function that cancels the timer. */
  readonly setTimer?: (ms: number, run: () => void) => () => void;
}

interface Retry {
  readonly ack: Ack;
  readonly failures: number;
  /** Undefined once the wait is over. */
  cancelWait: (() => void) | undefined;
}

/** Acknowledges status updates in the background, in order, from a bounded queue. It retries an ack that fails. */
export class Acker {
  readonly #options: AckerOptions;
  readonly #concurrency: number;
  readonly #capacity: number;
  readonly #counts = { sent: 0, failed: 0, deduplicated: 0, dropped: 0 };
  /** The uuids that are queued, in flight or waiting for a retry. */
  readonly #uuids = new Set<string>();
  /** By uuid, and only for acks that have failed, so the others pay nothing for it. */
  readonly #retries = new Map<string, Retry>();
  #queue: Ack[] = [];
  #head = 0;
  #inFlight = 0;
  #isPumping = false;
  #isPastDeadline = false;
  #closing: Promise<void> | undefined;
  #onDrained: (() => void) | undefined;

  constructor(options: AckerOptions) {
    this.#options = options;
    this.#concurrency = positiveInteger('concurrency', options.concurrency ?? DEFAULT_CONCURRENCY);
    this.#capacity = positiveInteger('capacity', options.capacity ?? DEFAULT_CAPACITY);
  }

  /** Acks that are queued, in flight or waiting for a retry. */
  get backlog(): number {
    return this.#uuids.size;
  }

  get isFull(): boolean {
    return this.#uuids.size >= this.#capacity;
  }

  get counts(): AckCounts {
    return { ...this.#counts };
  }

  /** Once `close` has been called there is no room for more, so the answer is 'full'. */
  acknowledge({ agentId, taskId, uuid }: Acknowledgeable): AckOutcome {
    if (!uuid || agentId === undefined) return 'skipped';
    if (this.#uuids.has(uuid)) {
      const retry = this.#retries.get(uuid);
      if (retry?.cancelWait) {
        // The agent has resent the update, so it is still waiting for this ack.
        retry.cancelWait();
        this.#requeue(retry);
        return 'queued';
      }
      this.#counts.deduplicated++;
      return 'duplicate';
    }
    if (this.isFull || this.#closing) {
      this.#counts.dropped++;
      return 'full';
    }
    this.#uuids.add(uuid);
    this.#queue.push({ agentId, taskId, uuid });
    this.#pump();
    return 'queued';
  }

  /** Resolves once the backlog is empty, or at the deadline, which drops what is not in flight. */
  close(deadlineMs: number): Promise<void> {
    this.#closing ??= new Promise((resolve) => {
      if (this.backlog === 0) {
        resolve();
        return;
      }
      const cancel = this.#setTimer(deadlineMs, () => {
        this.#isPastDeadline = true;
        this.#dropQueued();
        resolve();
      });
      this.#onDrained = () => {
        cancel();
        resolve();
      };
    });
    return this.#closing;
  }

  #pump(): void {
    // A `send` that ends at once comes back here; the loop further up the stack carries on for it.
    if (this.#isPumping) return;
    this.#isPumping = true;
    try {
      while (this.#inFlight < this.#concurrency && this.#head < this.#queue.length) {
        this.#send(this.#queue[this.#head++] as Ack);
      }
    } finally {
      this.#isPumping = false;
    }
    if (this.#head >= MIN_SLOTS_TO_COMPACT && this.#head * 2 >= this.#queue.length) {
      this.#queue = this.#queue.slice(this.#head);
      this.#head = 0;
    }
  }

  #send(ack: Ack): void {
    let hasEnded = false as boolean;
    const done = (error?: Error): void => {
      if (hasEnded) return;
      hasEnded = true;
      this.#end(ack, error);
    };
    this.#inFlight++;
    try {
      this.#options.send(ack, done);
    } catch (error) {
      // Thrown after the ack ended, it came from `onProgress`, and is not ours to hide.
      if (hasEnded) throw error;
      done(new Error('The ack could not be sent.', { cause: error }));
    }
  }

  #end(ack: Ack, error: Error | undefined): void {
    this.#inFlight--;
    if (error) this.#counts.failed++;
    else this.#counts.sent++;
    if (!error || !this.#retryLater(ack, error)) this.#forget(ack);
    this.#pump();
    if (this.backlog === 0) this.#onDrained?.();
    this.#options.onProgress?.();
  }

  /** False if the ack is given up. */
  #retryLater(ack: Ack, error: Error): boolean {
    const failures = (this.#retries.get(ack.uuid)?.failures ?? 0) + 1;
    if (failures > MAX_RETRIES || this.#isPastDeadline || this.#options.mayRetry?.(error) === false) return false;
    const retry: Retry = {
      ack,
      failures,
      cancelWait: this.#setTimer(FIRST_RETRY_MS * 2 ** (failures - 1), () => this.#requeue(retry)),
    };
    this.#retries.set(ack.uuid, retry);
    return true;
  }

  #requeue(retry: Retry): void {
    retry.cancelWait = undefined;
    this.#queue.push(retry.ack);
    this.#pump();
  }

  #forget({ uuid }: Ack): void {
    this.#uuids.delete(uuid);
    if (this.#retries.size > 0) this.#retries.delete(uuid);
  }

  #dropQueued(): void {
    const dropped = this.#queue.splice(this.#head);
    for (const { ack, cancelWait } of this.#retries.values()) {
      if (!cancelWait) continue;
      cancelWait();
      dropped.push(ack);
    }
    for (const ack of dropped) this.#forget(ack);
    this.#counts.dropped += dropped.length;
  }

  #setTimer(ms: number, run: () => void): () => void {
    return (this.#options.setTimer ?? setRealTimer)(ms, run);
  }
}

function positiveInteger(name: string, value: number): number {
  if (Number.isInteger(value) && value > 0) return value;
  throw new RangeError(`The acker's ${name} must be a whole number above 0, not ${value}.`);
}

function setRealTimer(ms: number, run: () => void): () => void {
  const timer = setTimeout(run, ms);
  return () => clearTimeout(timer);
}
