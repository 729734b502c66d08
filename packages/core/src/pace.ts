/** Work is let through in bursts of this length, so that a timer need not fire for each item. */
const BURST_MS = 100;

/** Spreads work over time at a given rate, which is above 0. `Infinity` lets everything through. */
export class Pace {
  #perSecond: number;
  /** The time at which the work allowed so far would end, if it ran at exactly `perSecond`. */
  #paidAtMs = -Infinity;

  constructor(perSecond: number) {
    this.#perSecond = aboveZero('perSecond', perSecond);
  }

  get perSecond(): number {
    return this.#perSecond;
  }

  set perSecond(perSecond: number) {
    this.#perSecond = aboveZero('perSecond', perSecond);
  }

  /** When more work may go ahead. */
  get readyAtMs(): number {
    return Math.ceil(this.#paidAtMs - BURST_MS);
  }

  isReady(nowMs: number): boolean {
    return nowMs >= this.readyAtMs;
  }

  spend(nowMs: number, count = 1): void {
    this.#paidAtMs = Math.max(this.#paidAtMs, nowMs) + (count * 1000) / this.#perSecond;
  }
}

export function aboveZero(name: string, value: number): number {
  if (typeof value === 'number' && value > 0) return value;
  throw new RangeError(`${name} must be a number above 0, not ${value}.`);
}
