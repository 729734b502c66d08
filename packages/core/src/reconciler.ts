import type { SchedulerCall, StatusUpdate, TaskAddress } from '@paceline/mesos/codec';
import { RetrySchedule, type RetryOptions } from './retry-schedule.js';

const TASKS_PER_CALL = 1000;
const DEFAULT_TASKS_PER_SECOND = 25_000;

/** Asks the master about tasks, paced, and asks again with back-off about each one that gets no answer. */
export class Reconciler {
  readonly #schedule: RetrySchedule;
  #implicitIsDue = false;

  constructor(options: RetryOptions = {}) {
    this.#schedule = new RetrySchedule(options, DEFAULT_TASKS_PER_SECOND);
  }

  /** Tasks that have been listed and not yet answered for. */
  get unanswered(): number {
    return this.#schedule.size;
  }

  get nextDueAtMs(): number {
    return this.#implicitIsDue ? -Infinity : this.#schedule.nextDueAtMs;
  }

  /** Whether the task has been listed and not yet answered for. */
  awaits(taskId: string): boolean {
    return this.#schedule.has(taskId);
  }

  /** Replaces the round under way. */
  startRound(tasks: Iterable<TaskAddress>, nowMs: number): void {
    this.#schedule.clear();
    for (const task of tasks) this.#schedule.add(task, nowMs);
  }

  ask(task: TaskAddress, atMs: number): void {
    this.#schedule.add(task, atMs);
  }

  /** Asks for every task that the master holds, which finds those that the framework does not know. */
  askForAll(): void {
    this.#implicitIsDue = true;
  }

  /** Give it every update: any news of a task is an answer. */
  noteUpdate(update: Pick<StatusUpdate, 'taskId'>): void {
    // A caller may make the id only when it is read.
    if (this.#schedule.size > 0) this.#schedule.remove(update.taskId);
  }

  takeCalls(nowMs: number): SchedulerCall[] {
    const calls: SchedulerCall[] = this.#implicitIsDue ? [{ type: 'reconcile', tasks: [] }] : [];
    this.#implicitIsDue = false;
    for (;;) {
      const tasks = this.#schedule.takeDue(nowMs, TASKS_PER_CALL);
      if (tasks.length === 0) return calls;
      calls.push({ type: 'reconcile', tasks });
    }
  }
}
