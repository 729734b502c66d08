import type { SchedulerCall, StatusUpdate, TaskAddress } from '@paceline/mesos/codec';
import { DEFAULT_KILLS_PER_SECOND } from './defaults.js';
import { RetrySchedule, type RetryOptions } from './retry-schedule.js';
import { ShardedMap } from './sharded-map.js';
import { fateOf } from './task-state.js';

/** Repeats each KILL, paced and with back-off, until its task has ended. */
export class KillTracker {
  readonly #schedule: RetrySchedule;
  /** Mesos forgets the KILL of a task that it does not hold, so these wait for the task to return. */
  readonly #parked = new ShardedMap<TaskAddress>();
  readonly #wanted = new ShardedMap<TaskAddress>();

  constructor(options: RetryOptions = {}) {
    this.#schedule = new RetrySchedule(options, DEFAULT_KILLS_PER_SECOND);
  }

  get nextDueAtMs(): number {
    return this.#schedule.nextDueAtMs;
  }

  setRate(perSecond: number): void {
    this.#schedule.setRate(perSecond);
  }

  kill(task: TaskAddress, atMs: number): void {
    this.#wanted.set(task.taskId, task);
    if (!this.#parked.get(task.taskId)) this.#schedule.add(task, atMs);
  }

  /** Give it every update. */
  noteUpdate({ taskId, state }: Pick<StatusUpdate, 'taskId' | 'state'>, nowMs: number): void {
    const task = this.#wanted.get(taskId);
    if (!task || !state) return;
    const fate = fateOf(state);
    if (fate === 'ended') {
      this.forget(taskId);
    } else if (fate === 'in-doubt') {
      this.#schedule.remove(taskId);
      this.#parked.set(taskId, task);
    } else if (this.#parked.delete(taskId)) {
      this.#schedule.add(task, nowMs);
    }
  }

  forget(taskId: string): void {
    this.#wanted.delete(taskId);
    this.#parked.delete(taskId);
    this.#schedule.remove(taskId);
  }

  takeCalls(nowMs: number, limit = Infinity): SchedulerCall[] {
    return this.#schedule.takeDue(nowMs, limit).map((task) => ({ type: 'kill', ...task }));
  }
}
