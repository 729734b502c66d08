import type { TaskStatus, Write } from '../records/stored.js';
import { isSameReadiness } from './readiness.js';
import type { Task } from './task.js';

function equalStatuses(a: TaskStatus, b: TaskStatus): boolean {
  return (
    a.sinceMs === b.sinceMs &&
    a.state === b.state &&
    a.health === b.health &&
    isSameReadiness(a.readiness, b.readiness) &&
    a.reason === b.reason &&
    a.message === b.message &&
    a.runningSinceMs === b.runningSinceMs &&
    a.reached === b.reached &&
    a.stop?.cause === b.stop?.cause &&
    a.stop?.killAtMs === b.stop?.killAtMs &&
    a.members === b.members &&
    a.givenUp === b.givenUp &&
    a.ended === b.ended
  );
}

/** The statuses that have yet to be stored. */
export class StatusWrites {
  #tasks: Task[] = [];
  readonly #latest = new Map<TaskStatus['mesosState'], TaskStatus>();
  #lastAsked: TaskStatus | undefined;
  #lastShared: TaskStatus | undefined;

  get size(): number {
    return this.#tasks.length;
  }

  /** Tasks that change alike share one status, which saves memory and lets the store write them together. */
  shared(status: TaskStatus): TaskStatus {
    if (status === this.#lastAsked) return this.#lastShared ?? status;
    const latest = this.#latest.get(status.mesosState);
    this.#lastAsked = status;
    this.#lastShared = latest && equalStatuses(latest, status) ? latest : status;
    this.#latest.set(status.mesosState, this.#lastShared);
    return this.#lastShared;
  }

  add(task: Task): void {
    if (task.hasUnwrittenStatus) return;
    task.hasUnwrittenStatus = true;
    this.#tasks.push(task);
  }

  take(): Write[] {
    const runsByStatus = new Map<TaskStatus, number[]>();
    let status: TaskStatus | undefined;
    let runs: number[] = [];
    for (const task of this.#tasks) {
      task.hasUnwrittenStatus = false;
      if (task.status !== status) {
        status = task.status;
        runsByStatus.set(status, (runs = runsByStatus.get(status) ?? []));
      }
      runs.push(task.run);
    }
    this.#tasks = [];
    return [...runsByStatus].map(([shared, all]) => ({ type: 'statuses', status: shared, runs: all }));
  }
}
