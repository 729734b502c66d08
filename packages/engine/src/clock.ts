import type { Clock } from './ports.js';

/** Node runs a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  wallMs: () => Date.now(),
  monotonicMs: () => performance.now(),
  setTimer(delayMs, run) {
    const timer = setTimeout(run, Math.min(Math.max(0, delayMs), MAX_TIMER_MS));
    return () => clearTimeout(timer);
  },
  defer: (run) => void setImmediate(run),
};

/** Timers that all end together. */
export class Timers {
  readonly #clock: Clock;
  readonly #cancels = new Set<() => void>();
  readonly #sleepers = new Set<() => void>();
  #isClosed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns a function that cancels the timer. */
  after(delayMs: number, run: () => void): () => void {
    if (this.#isClosed) return () => undefined;
    const stop = this.#clock.setTimer(delayMs, () => {
      this.#cancels.delete(cancel);
      run();
    });
    const cancel = (): void => {
      this.#cancels.delete(cancel);
      stop();
    };
    this.#cancels.add(cancel);
    return cancel;
  }

  /** Ends early at `close`. */
  sleep(delayMs: number): Promise<void> {
    return this.within(delayMs, new Promise(() => undefined));
  }

  /** Waits for the work, but no longer than the delay or until `close`. */
  within(delayMs: number, work: Promise<unknown>): Promise<void> {
    if (this.#isClosed) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#sleepers.delete(wake);
        cancel();
        resolve();
      };
      const cancel = this.after(delayMs, wake);
      this.#sleepers.add(wake);
      work.then(wake, wake);
    });
  }

  close(): void {
    this.#isClosed = true;
    for (const wake of this.#sleepers) wake();
    for (const cancel of this.#cancels) cancel();
  }
}

/** One timer that rings at the earliest of the times that it is set for. */
export class Alarm {
  readonly #timers: Timers;
  readonly #ring: () => void;
  #pending: { readonly atMs: number; readonly cancel: () => void } | undefined;

  constructor(timers: Timers, ring: () => void) {
    this.#timers = timers;
    this.#ring = ring;
  }

  get isSet(): boolean {
    return this.#pending !== undefined;
  }

  ringWithin(delayMs: number, nowMs: number): void {
    const atMs = nowMs + delayMs;
    if (this.#pending && this.#pending.atMs <= atMs) return;
    this.#pending?.cancel();
    const cancel = this.#timers.after(Math.max(0, delayMs), () => {
      this.#pending = undefined;
      this.#ring();
    });
    this.#pending = { atMs, cancel };
  }
}
