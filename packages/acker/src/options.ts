import type { Ack, PackedAcks } from './packed-acks.js';

/** It gets the errors of the acks that failed, by their index in the batch. */
export type BatchCallback = (errors: ReadonlyMap<number, Error>) => void;

/** Give one of the two. Either calls `done` at once or later, and throwing counts as a failure. */
type Sender =
  | { readonly sendBatch: (acks: PackedAcks, done: BatchCallback) => void }
  | { readonly send: (ack: Ack, done: (error?: Error) => void) => void };

export type AckerOptions = Sender & {
  /** Acks in flight at once. Default 512. */
  readonly concurrency?: number;
  /** The largest backlog. Beyond it an ack is dropped and counted, and the agent resends. Default 1,000,000. */
  readonly capacity?: number;
  /** Asked after each failure. False gives the ack up, as is right while there is no subscription. */
  readonly mayRetry?: (error: Error) => boolean;
  /** Called after each attempt to send an ack or a batch ends, either way. */
  readonly onProgress?: () => void;
  /** Replaces `setTimeout`, for virtual time. Returns a function that cancels the timer. */
  readonly setTimer?: (ms: number, run: () => void) => () => void;
};

export const DEFAULT_CONCURRENCY = 512;
export const DEFAULT_CAPACITY = 1_000_000;

export function positiveInteger(name: string, value: number): number {
  if (Number.isInteger(value) && value > 0) return value;
  throw new RangeError(`The acker's ${name} must be a whole number above 0, not ${value}.`);
}

export function setRealTimer(ms: number, run: () => void): () => void {
  const timer = setTimeout(run, ms);
  return () => clearTimeout(timer);
}
