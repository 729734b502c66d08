import { Pace } from '@paceline/core';

/** What was done in this time still counts, so that a slow trickle cannot slip under the threshold. */
const MEMORY_MS = 15 * 60_000;

/** Lets a risky action through slowly, item by item, unless so many items are suspect that an operator must confirm. */
export class Safeguard<Item> {
  readonly pace: Pace;
  /** Neither confirmed nor let through. */
  readonly unconfirmed = new Set<Item>();
  isPaused = false;
  /** When `take` may next give something. */
  nextDueAtMs = Infinity;
  readonly #due = new Set<Item>();
  readonly #dueAndConfirmed = new Set<Item>();
  readonly #confirmed = new Set<Item>();
  readonly #passedAtMs = new Map<Item, number>();

  constructor(perSecond: number) {
    this.pace = new Pace(perSecond);
  }

  get size(): number {
    return this.unconfirmed.size + this.#confirmed.size;
  }

  has(item: Item): boolean {
    return this.unconfirmed.has(item) || this.#confirmed.has(item);
  }

  *items(): Generator<Item> {
    yield* this.unconfirmed;
    yield* this.#confirmed;
  }

  add(item: Item): void {
    if (!this.has(item)) this.unconfirmed.add(item);
  }

  markDue(item: Item): void {
    if (this.#confirmed.has(item)) this.#dueAndConfirmed.add(item);
    else if (this.unconfirmed.has(item)) this.#due.add(item);
  }

  forget(item: Item): void {
    for (const items of [this.unconfirmed, this.#confirmed, this.#due, this.#dueAndConfirmed]) items.delete(item);
    this.#passedAtMs.delete(item);
  }

  confirm(): void {
    for (const item of this.unconfirmed) this.#confirmed.add(item);
    for (const item of this.#due) this.#dueAndConfirmed.add(item);
    for (const items of [this.unconfirmed, this.#due, this.#passedAtMs]) items.clear();
  }

  /** Pauses or goes on, by how many items are unconfirmed or passed lately. True when that begins a pause. */
  judge(nowMs: number, isTooMany: (count: number) => boolean): boolean {
    for (const [item, atMs] of this.#passedAtMs) {
      if (atMs + MEMORY_MS > nowMs) break;
      this.#passedAtMs.delete(item);
    }
    const wasPaused = this.isPaused;
    this.isPaused = this.#due.size > 0 && isTooMany(this.unconfirmed.size + this.#passedAtMs.size);
    return this.isPaused && !wasPaused;
  }

  /** The items whose turn it is. None goes before `fromMs`. */
  take(nowMs: number, fromMs: number): Item[] {
    const taken: Item[] = [];
    const isEarly = nowMs < fromMs;
    this.nextDueAtMs = isEarly && this.#due.size + this.#dueAndConfirmed.size > 0 ? fromMs : Infinity;
    if (isEarly) return taken;
    for (const due of this.isPaused ? [this.#dueAndConfirmed] : [this.#dueAndConfirmed, this.#due]) {
      for (const item of due) {
        if (!this.pace.isReady(nowMs)) {
          this.nextDueAtMs = this.pace.readyAtMs;
          return taken;
        }
        this.pace.spend(nowMs);
        due.delete(item);
        this.#confirmed.delete(item);
        if (this.unconfirmed.delete(item)) this.#passedAtMs.set(item, nowMs);
        taken.push(item);
      }
    }
    return taken;
  }
}
