const DEFAULT_CONCURRENCY = 512;
const DEFAULT_CAPACITY = 1_000_000;
/** Below this many spent slots, compacting the queue costs more than it frees. */
const MIN_SLOTS_TO_COMPACT = 1024;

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
  readonly failed: number;
  readonly deduplicated: number;
  /** Never sent: the backlog was full, or the acker was closed first. */
  readonly dropped: number;
}

export interface AckerOptions {
  /** Sends one ack and calls `done`, at once or later. Throwing counts as a failure. */
  readonly send: (ack: Ack, done: (error?: Error) => void) => void;
  /** Acks in flight at once. Default 512. */
  readonly concurrency?: number;
  /** The largest backlog. Beyond it an ack is dropped and counted, and the agent resends. Default 1,000,000. */
  readonly capacity?: number;
  /** Called after each ack ends, either way. */
  readonly onProgress?: () => void;
  /** Replaces `setTimeout`, for virtual time. Returns a function that cancels the timer. */
  readonly setTimer?: (ms: number, run: () => void) => () => void;
}

/** Acknowledges status updates in the background, in order, from a bounded queue. */
export class Acker {
  readonly #options: AckerOptions;
  readonly #concurrency: number;
  readonly #capacity: number;
  readonly #counts = { sent: 0, failed: 0, deduplicated: 0, dropped: 0 };
  /** The uuids that are queued or in flight. */
  readonly #uuids = new Set<string>();
  #queue: Ack[] = [];
  #head = 0;
  #inFlight = 0;
  #isPumping = false;
  #closing: Promise<void> | undefined;
  #onDrained: (() => void) | undefined;

  constructor(options: AckerOptions) {
    this.#options = options;
    this.#concurrency = positiveInteger('concurrency', options.concurrency ?? DEFAULT_CONCURRENCY);
    this.#capacity = positiveInteger('capacity', options.capacity ?? DEFAULT_CAPACITY);
  }

  /** Acks that are queued or in flight. */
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

  /** Resolves once the backlog is empty, or at the deadline, which drops what is still queued. */
  close(deadlineMs: number): Promise<void> {
    this.#closing ??= new Promise((resolve) => {
      if (this.backlog === 0) {
        resolve();
        return;
      }
      const cancel = (this.#options.setTimer ?? setRealTimer)(deadlineMs, () => {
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
    this.#uuids.delete(ack.uuid);
    if (error) this.#counts.failed++;
    else this.#counts.sent++;
    this.#pump();
    if (this.backlog === 0) this.#onDrained?.();
    this.#options.onProgress?.();
  }

  #dropQueued(): void {
    for (const ack of this.#queue.splice(this.#head)) {
      this.#uuids.delete(ack.uuid);
      this.#counts.dropped++;
    }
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
