import type { SimulatedTask } from '@paceline/fake-master';
import type { TaskSizes } from '../report/result.js';
import { sizeOfTask } from './task-size.js';

type TaskInfo = SimulatedTask['info'];

/** Counts tasks by size. The master's tasks share their equal resources, so a list of those is measured once. */
export class SizeTally {
  readonly #counts = new Map<string, number>();
  /** By the list's last resource. */
  readonly #measured = new WeakMap<object, { resources: readonly object[]; size: string }>();

  add(task: TaskInfo): void {
    const size = this.#sizeOf(task);
    this.#counts.set(size, (this.#counts.get(size) ?? 0) + 1);
  }

  read(): TaskSizes {
    return Object.fromEntries(this.#counts);
  }

  #sizeOf(task: TaskInfo): string {
    const resources = task.resources ?? [];
    const key = resources.at(-1) ?? resources;
    const known = this.#measured.get(key);
    if (known?.resources.length === resources.length && known.resources.every((each, at) => each === resources[at])) {
      return known.size;
    }
    const size = sizeOfTask(task);
    this.#measured.set(key, { resources, size });
    return size;
  }
}
