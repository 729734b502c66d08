import type { Task } from './task.js';

const SLOTS = 2 ** 20;

/**
 * Finds the task of a recently sent update by its serial number. Acknowledgements come in about the order of
 * their updates, so this reads neighbouring memory, where a look-up by task id would miss the cache every time.
 */
export class AwaitedUpdates {
  readonly #tasks: (Task | undefined)[] = [];

  add(serial: number, task: Task): void {
    this.#tasks[serial % SLOTS] = task;
  }

  /** Nothing if a later update has taken its place. */
  find(serial: number): Task | undefined {
    const task = this.#tasks[serial % SLOTS];
    return task?.head?.serial === serial ? task : undefined;
  }

  delete(serial: number, task: Task): void {
    if (this.#tasks[serial % SLOTS] === task) this.#tasks[serial % SLOTS] = undefined;
  }
}
