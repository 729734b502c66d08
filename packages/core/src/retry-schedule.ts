import type { TaskAddress } from '@paceline/mesos/codec';
import { DeadlineQueue, type Deadline } from './deadline-queue.js';
import { aboveZero, Pace } from './pace.js';
import { ShardedMap } from './sharded-map.js';

const DEFAULT_FIRST_RETRY_MS = 2000;
const DEFAULT_MAX_RETRY_MS = 30_000;

/** Each must be above 0. */
export interface RetryOptions {
  readonly perSecond?: number;
  /** The wait after the first try. It doubles up to `maxRetryMs`. Default 2,000. */
  readonly firstRetryMs?: number;
  /** Default 30,000. */
  readonly maxRetryMs?: number;
}

interface Entry extends TaskAddress {
  retryMs: number;
}

/** Tasks that Mesos must be told or asked about again and again, since it may drop any call silently. */
export class RetrySchedule {
  readonly #firstRetryMs: number;
  readonly #maxRetryMs: number;
  readonly #pace: Pace;
  readonly #entries = new ShardedMap<Deadline<Entry>>();
  readonly #due = new DeadlineQueue<Entry>();

  constructor(options: RetryOptions, defaultPerSecond: number) {
    this.#firstRetryMs = aboveZero('firstRetryMs', options.firstRetryMs ?? DEFAULT_FIRST_RETRY_MS);
    this.#maxRetryMs = aboveZero('maxRetryMs', options.maxRetryMs ?? DEFAULT_MAX_RETRY_MS);
    this.#pace = new Pace(options.perSecond ?? defaultPerSecond);
  }

  get size(): number {
    return this.#entries.size;
  }

  get nextDueAtMs(): number {
    return this.#entries.size > 0 ? Math.max(this.#due.nextDueAtMs, this.#pace.readyAtMs) : Infinity;
  }

  has(taskId: string): boolean {
    return this.#entries.get(taskId) !== undefined;
  }

  setRate(perSecond: number): void {
    this.#pace.perSecond = perSecond;
  }

  /** A task that is already listed keeps its schedule. */
  add({ taskId, agentId }: TaskAddress, firstAtMs: number): void {
    if (this.#entries.get(taskId)) return;
    const entry = { taskId, agentId, retryMs: this.#firstRetryMs };
    this.#entries.set(taskId, this.#due.add(firstAtMs, entry));
  }

  remove(taskId: string): void {
    const deadline = this.#entries.get(taskId);
    if (!deadline) return;
    this.#entries.delete(taskId);
    this.#due.remove(deadline);
  }

  clear(): void {
    this.#entries.clear();
    this.#due.clear();
  }

  /** The tasks whose turn it is. Each comes again, later, until it is removed. */
  takeDue(nowMs: number, limit = Infinity): TaskAddress[] {
    const tasks: TaskAddress[] = [];
    while (tasks.length < limit && this.#pace.isReady(nowMs)) {
      const entry = this.#due.takeDue(nowMs);
      if (!entry) break;
      this.#pace.spend(nowMs);
      this.#entries.set(entry.taskId, this.#due.add(nowMs + entry.retryMs, entry));
      entry.retryMs = Math.min(entry.retryMs * 2, this.#maxRetryMs);
      tasks.push({ taskId: entry.taskId, agentId: entry.agentId });
    }
    return tasks;
  }
}
