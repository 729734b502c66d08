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
  readonly dueMs: number;
  readonly timers: Timer[];
  pendingCount: number;
  readonly cancel: Cancel;
}

export interface Timer {
  /** Nothing once it has fired or was stopped. */
  group: Group | undefined;
  readonly run: (owner: never) => void;
  owner: unknown;
}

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
    const timer = this.start(delayMs, call, run);
    return () => this.stop(timer);
  }

  /** Like `setTimer`, but with no closures, which take five times the memory and lengthen every garbage collection. */
  start<Owner>(delayMs: number, run: (owner: Owner) => void, owner: Owner): Timer | undefined {
    if (this.#isClosed || delayMs === Infinity) return undefined;
    const nowMs = this.wallMs();
    const dueMs = Math.ceil(nowMs + Math.max(0, delayMs));
    const group = this.#groups.get(dueMs) ?? this.#startGroup(dueMs, dueMs - nowMs);
    const timer = { group, run, owner };
    group.timers.push(timer);
    group.pendingCount++;
    return timer;
  }

  stop(timer: Timer | undefined): void {
    if (!timer?.group) return;
    const { group } = timer;
    timer.group = timer.owner = undefined;
    if (--group.pendingCount > 0 || this.#groups.get(group.dueMs) !== group) return;
    this.#groups.delete(group.dueMs);
    group.cancel();
  }

  close(): void {
    this.#isClosed = true;
    for (const { cancel } of this.#groups.values()) cancel();
    this.#groups.clear();
  }

  #startGroup(dueMs: number, delayMs: number): Group {
    const timers: Timer[] = [];
    const cancel = this.#clock.setTimer(delayMs, () => {
      this.#groups.delete(dueMs);
      for (const timer of timers) {
        const { group, run, owner } = timer;
        timer.group = timer.owner = undefined;
        if (group && !this.#isClosed) run(owner as never);
      }
    });
    const group = { dueMs, timers, pendingCount: 0, cancel };
    this.#groups.set(dueMs, group);
    return group;
  }
}

function call(run: () => void): void {
  run();
}
