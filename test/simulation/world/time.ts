import { DeadlineQueue } from '@paceline/core';
import type { Clock } from '@paceline/engine';

const START_MS = Date.UTC(2030, 0, 1);
const MAX_STEPS_AT_ONE_MOMENT = 200_000;

const settlePromises = () =>
  new Promise((resolve) => process.nextTick(() => queueMicrotask(() => process.nextTick(resolve))));

/** Virtual time. It runs one callback at a time, and lets all promises settle before the next. */
export class Time {
  nowMs = START_MS;
  readonly #due = new DeadlineQueue<{ run: (() => void) | undefined }>();

  after(delayMs: number, run: () => void) {
    const entry: { run: (() => void) | undefined } = { run };
    this.#due.add(this.nowMs + Math.max(0, delayMs), entry);
    return () => void (entry.run = undefined);
  }

  /** Stops early, with true, once `isDone` says so. */
  async advance(forMs: number, isDone = () => false) {
    const endMs = this.nowMs + forMs;
    await settlePromises();
    for (let steps = 0; !isDone(); steps++) {
      const atMs = this.#due.nextDueAtMs;
      if (atMs > endMs) {
        this.nowMs = endMs;
        return false;
      }
      if (atMs > this.nowMs) [this.nowMs, steps] = [atMs, 0];
      if (steps > MAX_STEPS_AT_ONE_MOMENT) throw new Error('Something loops without letting time pass.');
      const { run } = this.#due.takeDue(atMs)!;
      if (!run) continue;
      run();
      await settlePromises();
    }
    return true;
  }
}

/** One process's view of time. A dead process runs nothing, and a frozen one catches up when it thaws. */
export class ProcessClock implements Clock {
  isDead = false;
  /** How far its wall clock is off. */
  skewMs = 0;
  /** The process dies instead of running the callback at which this reaches 0. */
  stepsToLive = Infinity;
  onDeath = () => {};
  readonly #time: Time;
  #whileFrozen: (() => void)[] | undefined;

  constructor(time: Time) {
    this.#time = time;
  }

  get isFrozen() {
    return this.#whileFrozen !== undefined;
  }

  wallMs() {
    return this.#time.nowMs + this.skewMs;
  }

  monotonicMs() {
    return this.#time.nowMs - START_MS;
  }

  setTimer(delayMs: number, run: () => void) {
    let isCancelled = false;
    const attempt = () => {
      if (this.isDead || isCancelled) return;
      if (this.#whileFrozen) this.#whileFrozen.push(attempt);
      else if (--this.stepsToLive <= 0) this.die();
      else run();
    };
    this.#time.after(delayMs, attempt);
    return () => void (isCancelled = true);
  }

  defer(run: () => void) {
    this.setTimer(0, run);
  }

  sleep(delayMs: number) {
    return new Promise<void>((resolve) => this.setTimer(delayMs, resolve));
  }

  die() {
    if (this.isDead) return;
    this.isDead = true;
    this.onDeath();
  }

  freeze() {
    this.#whileFrozen ??= [];
  }

  thaw() {
    const missed = this.#whileFrozen ?? [];
    this.#whileFrozen = undefined;
    for (const attempt of missed) this.#time.after(0, attempt);
  }
}
