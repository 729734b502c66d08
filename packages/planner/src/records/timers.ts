import { DeadlineQueue } from '@paceline/core';
import type { Decline } from './step.js';

/** What to look at again. `events/timers.ts` says what each kind does. */
export type Timer =
  | { readonly kind: 'maintenance-window'; readonly agentId: string }
  | { readonly kind: 'job' | 'gpu-wait'; readonly jobId: number }
  | { readonly kind: 'instance' | 'back-off'; readonly jobId: number; readonly instance: number }
  | { readonly kind: 'give-up' | 'time-limit'; readonly taskId: string }
  | { readonly kind: 'decline'; readonly decline: Decline }
  | { readonly kind: 'list-tasks' | 'next-turn' | 'checks' | 'doubts' }
  | { readonly kind: 'forgetting'; readonly termStartedAtMs: number };

interface Entry {
  readonly timer: Timer;
  readonly atMs: number;
}

function keyOf(timer: Timer): string {
  if ('taskId' in timer) return `${timer.kind} ${timer.taskId}`;
  if ('instance' in timer) return `${timer.kind} ${timer.jobId} ${timer.instance}`;
  if ('jobId' in timer) return `${timer.kind} ${timer.jobId}`;
  if ('agentId' in timer) return `${timer.kind} ${timer.agentId}`;
  return 'decline' in timer ? `${timer.kind} ${timer.decline.offerIds[0] ?? ''}` : timer.kind;
}

/** Equal timers are one timer. */
export class Timers {
  readonly #queue = new DeadlineQueue<Entry>();
  readonly #entries = new Map<string, Entry>();

  get size(): number {
    return this.#entries.size;
  }

  get nextDueAtMs(): number {
    return this.#queue.nextDueAtMs;
  }

  /** Sets the timer, or moves it. */
  set(timer: Timer, atMs: number): void {
    const key = keyOf(timer);
    if (this.#entries.get(key)?.atMs === atMs) return;
    const entry = { timer, atMs };
    this.#entries.set(key, entry);
    this.#queue.add(atMs, entry);
  }

  /** Sets the timer, unless it is set for earlier. */
  setNoLaterThan(timer: Timer, atMs: number): void {
    if (atMs < (this.#entries.get(keyOf(timer))?.atMs ?? Infinity)) this.set(timer, atMs);
  }

  cancel(timer: Timer): void {
    this.#entries.delete(keyOf(timer));
  }

  takeDue(nowMs: number): Timer | undefined {
    for (let entry = this.#queue.takeDue(nowMs); entry; entry = this.#queue.takeDue(nowMs)) {
      const key = keyOf(entry.timer);
      if (this.#entries.get(key) !== entry) continue;
      this.#entries.delete(key);
      return entry.timer;
    }
    return undefined;
  }
}
