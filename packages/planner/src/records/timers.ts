import { DeadlineQueue, ShardedMap, type Deadline } from '@paceline/core';
import type { Decline } from './step.js';

/** What to look at again. `events/timers.ts` says what each kind does. */
export type Timer =
  | { readonly kind: 'maintenance-window'; readonly agentId: string }
  | { readonly kind: 'job' | 'gpu-wait' | 'avoidance'; readonly jobId: number }
  | { readonly kind: 'instance' | 'back-off'; readonly jobId: number; readonly instance: number }
  | { readonly kind: 'give-up' | 'time-limit'; readonly taskId: string }
  | { readonly kind: 'decline'; readonly decline: Decline }
  | { readonly kind: 'list-tasks' | 'ask-unheard' | 'next-turn' | 'checks' | 'doubts' | 'drain-deadline' }
  | { readonly kind: 'forgetting'; readonly termStartedAtMs: number };

function keyOf(timer: Timer): string {
  if ('taskId' in timer) return `${timer.kind} ${timer.taskId}`;
  if ('instance' in timer) return `${timer.kind} ${timer.jobId} ${timer.instance}`;
  if ('jobId' in timer) return `${timer.kind} ${timer.jobId}`;
  if ('agentId' in timer) return `${timer.kind} ${timer.agentId}`;
  return 'decline' in timer ? `${timer.kind} ${timer.decline.offerIds[0] ?? ''}` : timer.kind;
}

/** Equal timers are one timer. */
export class Timers {
  readonly #queue = new DeadlineQueue<Timer>();
  readonly #byKey = new ShardedMap<Deadline<Timer>>();

  get size(): number {
    return this.#queue.size;
  }

  get nextDueAtMs(): number {
    return this.#queue.nextDueAtMs;
  }

  /** Sets the timer, or moves it. Infinity cancels it. */
  set(timer: Timer, atMs: number): void {
    const key = keyOf(timer);
    const before = this.#byKey.get(key);
    if (atMs === (before?.dueAtMs ?? Infinity)) return;
    if (before) this.#queue.remove(before);
    if (atMs === Infinity) this.#byKey.delete(key);
    else this.#byKey.set(key, this.#queue.add(atMs, timer));
  }

  setNoLaterThan(timer: Timer, atMs: number): void {
    if (atMs < (this.#byKey.get(keyOf(timer))?.dueAtMs ?? Infinity)) this.set(timer, atMs);
  }

  cancel(timer: Timer): void {
    this.set(timer, Infinity);
  }

  takeDue(nowMs: number): Timer | undefined {
    const timer = this.#queue.takeDue(nowMs);
    if (timer) this.#byKey.delete(keyOf(timer));
    return timer;
  }
}
