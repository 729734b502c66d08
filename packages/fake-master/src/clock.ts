/** Time as the model sees it. A simulation passes a virtual one. */
export interface Clock {
  wallMs(): number;
  /** Returns a function that cancels the timer. */
  setTimer(delayMs: number, run: () => void): () => void;
}

export type Cancel = () => void;

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
const { timeOrigin } = performance;

/** Its timers never keep a process alive: the listening sockets do. */
export const systemClock: Clock = {
  wallMs: () => timeOrigin + performance.now(),
  setTimer(delayMs, run) {
    let timer: NodeJS.Timeout;
    const wait = (restMs: number): void => {
      const then = restMs > LONGEST_TIMEOUT_MS ? () => wait(restMs - LONGEST_TIMEOUT_MS) : run;
      timer = setTimeout(then, Math.min(restMs, LONGEST_TIMEOUT_MS)).unref();
    };
    wait(delayMs);
    return () => clearTimeout(timer);
  },
};

/** A clock whose timers can all be cancelled at once. A timer of infinite length never fires. */
export class Timers implements Clock {
  readonly #clock: Clock;
  readonly #pending = new Set<Cancel>();
  #isClosed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  wallMs(): number {
    return this.#clock.wallMs();
  }

  setTimer(delayMs: number, run: () => void): Cancel {
    if (this.#isClosed || delayMs === Infinity) return () => undefined;
    const cancel = this.#clock.setTimer(Math.max(0, delayMs), () => {
      this.#pending.delete(cancel);
      run();
    });
    this.#pending.add(cancel);
    return () => {
      if (this.#pending.delete(cancel)) cancel();
    };
  }

  close(): void {
    this.#isClosed = true;
    for (const cancel of this.#pending) cancel();
    this.#pending.clear();
  }
}
