import type { InverseOffer, Offer } from './offer.js';
import type { OpenOperation } from './operation.js';
import type { Task } from './task.js';

const MAX_REMEMBERED_TASKS = 1000;

/** A framework's tasks and offers, as the master knows them. */
export class FrameworkLoad {
  /** The tasks that the master holds. */
  readonly tasks = new Map<string, Task>();
  readonly unreachableTasks = new Map<string, Task>();
  readonly operationsById = new Map<string, OpenOperation>();
  readonly offers = new Set<Offer>();
  readonly inverseOffers = new Set<InverseOffer>();
  readonly completedTasks: Task[] = [];
  #completedCount = 0;

  rememberCompleted(task: Task): void {
    this.completedTasks[this.#completedCount++ % MAX_REMEMBERED_TASKS] = task;
  }

  rememberUnreachable(task: Task): void {
    this.unreachableTasks.set(task.id, task);
    if (this.unreachableTasks.size <= MAX_REMEMBERED_TASKS) return;
    this.unreachableTasks.delete(this.unreachableTasks.keys().next().value as string);
  }

  forgetTasks(): void {
    this.tasks.clear();
    this.unreachableTasks.clear();
    this.completedTasks.length = this.#completedCount = 0;
  }
}
