/** Time as the model sees it. A simulation passes a virtual one. */
export interface Clock {
  wallMs(): number;
  /** Returns a function that cancels the timer. */
  setTimer(delayMs: number, run: () => void): () => void;
}

export type Cancel = () => void;

export const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;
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

/** The timers that are due in the same millisecond. */
interface Group {
  readonly runs: ((() => void) | undefined)[];
  pendingCount: number;
  readonly cancel: Cancel;
}

const NOTHING_TO_CANCEL: Cancel = () => undefined;

/**
 * A clock whose timers can all be cancelled at once. A timer of infinite length never fires.
 * Every running task has timers, so those that are due together share one of the clock's, which saves memory.
 */
export class Timers implements Clock {
  readonly #clock: Clock;
  readonly #groups = new Map<number, Group>();
  #isClosed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  wallMs(): number {
    return this.#clock.wallMs();
  }

  setTimer(delayMs: number, run: () => void): Cancel {
    if (this.#isClosed || delayMs === Infinity) return NOTHING_TO_CANCEL;
    const nowMs = this.wallMs();
    const dueMs = Math.ceil(nowMs + Math.max(0, delayMs));
    const group = this.#groups.get(dueMs) ?? this.#startGroup(dueMs, dueMs - nowMs);
    const index = group.runs.push(run) - 1;
    group.pendingCount++;
    return () => {
      if (!group.runs[index]) return;
      group.runs[index] = undefined;
      if (--group.pendingCount > 0 || this.#groups.get(dueMs) !== group) return;
      this.#groups.delete(dueMs);
      group.cancel();
    };
  }

  close(): void {
    this.#isClosed = true;
    for (const { cancel } of this.#groups.values()) cancel();
    this.#groups.clear();
  }

  #startGroup(dueMs: number, delayMs: number): Group {
    const runs: Group['runs'] = [];
    const cancel = this.#clock.setTimer(delayMs, () => {
      this.#groups.delete(dueMs);
      runs.forEach((run, index) => {
        runs[index] = undefined;
        if (!this.#isClosed) run?.();
      });
    });
    const group = { runs, pendingCount: 0, cancel };
    this.#groups.set(dueMs, group);
    return group;
  }
}
