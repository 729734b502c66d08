import { Backlog, Entry } from './backlog.js';
import {
  DEFAULT_CAPACITY,
  DEFAULT_CONCURRENCY,
  positiveInteger,
  setRealTimer,
  type AckerOptions,
  type BatchCallback,
} from './options.js';
import { countOf, needsAck, pack, slice, unpack, type PackedAcks, type Source } from './packed-acks.js';

/** Below this many spent slots, compacting the queue costs more than it frees. */
const MIN_SLOTS_TO_COMPACT = 1024;
/** The waits double, and add up to 6.35 s. An agent resends its update after 10 s, so more would gain little. */
const FIRST_RETRY_MS = 50;
const MAX_RETRIES = 7;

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

/** Acknowledges status updates in the background, in order, from a bounded queue. It retries an ack that fails. */
export class Acker {
  readonly #options: AckerOptions;
  readonly #concurrency: number;
  readonly #capacity: number;
  readonly #counts = { sent: 0, failed: 0, deduplicated: 0, dropped: 0 };
  readonly #backlog = new Backlog();
  #queue: Entry[] = [];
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
    return this.#backlog.size;
  }

  get isFull(): boolean {
    return this.#backlog.size >= this.#capacity;
  }

  get counts(): AckCounts {
    return { ...this.#counts };
  }

  /** Queues an ack for each of the updates that needs one. `counts` tells how many were duplicates or were dropped. */
  acknowledgeBatch(updates: PackedAcks): void {
    const count = countOf(updates);
    for (let index = 0; index < count; index++) this.#admit(updates, index);
    this.#pump();
  }

  /** The same, for one update. Once `close` has been called there is no room for more, so the answer is 'full'. */
  acknowledge({ agentId = '', taskId, uuid = '' }: Acknowledgeable): AckOutcome {
    const outcome = this.#admit(pack({ agentId, taskId, uuid }), 0);
    this.#pump();
    return outcome;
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

  #admit(source: Source, index: number): AckOutcome {
    if (!needsAck(source, index)) return 'skipped';
    const entry = new Entry(source, index);
    const hasRoom = !this.isFull && !this.#closing;
    const known = this.#backlog.add(entry);
    if (known?.cancelWait) {
      // The agent has resent the update, so it is still waiting for this ack.
      known.cancelWait();
      this.#requeue(known);
    } else if (known) {
      this.#counts.deduplicated++;
      return 'duplicate';
    } else if (!hasRoom) {
      this.#backlog.delete(entry);
      this.#counts.dropped++;
      return 'full';
    } else this.#queue.push(entry);
    return 'queued';
  }

  #pump(): void {
    // A `send` that ends at once comes back here; the loop further up the stack carries on for it.
    if (this.#isPumping) return;
    this.#isPumping = true;
    try {
      while (this.#inFlight < this.#concurrency && this.#head < this.#queue.length) this.#send(this.#takeNeighbours());
    } finally {
      this.#isPumping = false;
    }
    // Spent slots also keep their batches in memory.
    if (
      this.#head === this.#queue.length ||
      (this.#head >= MIN_SLOTS_TO_COMPACT && this.#head * 2 >= this.#queue.length)
    ) {
      this.#queue = this.#queue.slice(this.#head);
      this.#head = 0;
    }
  }

  /** The oldest ack, and as many as may go with it of those that follow it in its batch. */
  #takeNeighbours(): Entry[] {
    const start = this.#head;
    const { source, index } = this.#queue[start] as Entry;
    const most = 'sendBatch' in this.#options ? this.#concurrency - this.#inFlight : 1;
    let count = 1;
    for (; count < most; count++) {
      const next = this.#queue[start + count];
      if (next?.source !== source || next.index !== index + count) break;
    }
    return this.#queue.slice(start, (this.#head += count));
  }

  #send(entries: readonly Entry[]): void {
    const options = this.#options;
    const { source, index } = entries[0] as Entry;
    let hasEnded = false as boolean;
    const done: BatchCallback = (errors) => {
      if (hasEnded) return;
      hasEnded = true;
      this.#end(entries, errors);
    };
    this.#inFlight += entries.length;
    try {
      if ('sendBatch' in options) options.sendBatch(slice(source, index, entries.length), done);
      else options.send(unpack(source, index), (error) => done(new Map(error ? [[0, error]] : [])));
    } catch (cause) {
      // Thrown after the acks ended, it came from `onProgress`, and is not ours to hide.
      if (hasEnded) throw cause;
      const error = new Error('The ack could not be sent.', { cause });
      done(new Map(entries.map((_, at) => [at, error])));
    }
  }

  #end(entries: readonly Entry[], errors: ReadonlyMap<number, Error>): void {
    this.#inFlight -= entries.length;
    this.#counts.failed += errors.size;
    this.#counts.sent += entries.length - errors.size;
    entries.forEach((entry, at) => {
      const error = errors.size === 0 ? undefined : errors.get(at);
      if (!error || !this.#retryLater(entry, error)) this.#backlog.delete(entry);
    });
    this.#pump();
    if (this.backlog === 0) this.#onDrained?.();
    this.#options.onProgress?.();
  }

  /** False if the ack is given up. */
  #retryLater(entry: Entry, error: Error): boolean {
    if (++entry.failures > MAX_RETRIES || this.#isPastDeadline || this.#options.mayRetry?.(error) === false)
      return false;
    entry.cancelWait = this.#setTimer(FIRST_RETRY_MS * 2 ** (entry.failures - 1), () => {
      this.#requeue(entry);
      this.#pump();
    });
    return true;
  }

  #requeue(entry: Entry): void {
    entry.cancelWait = undefined;
    this.#queue.push(entry);
  }

  #dropQueued(): void {
    const waiting = [...this.#backlog].filter(({ cancelWait }) => cancelWait);
    for (const entry of [...this.#queue.splice(this.#head), ...waiting]) {
      entry.cancelWait?.();
      this.#backlog.delete(entry);
      this.#counts.dropped++;
    }
  }

  #setTimer(ms: number, run: () => void): () => void {
    return (this.#options.setTimer ?? setRealTimer)(ms, run);
  }
}
