// Release 0.1.0 could give a run to a second task after the first had ended. A store that it wrote, and each backup
// of that store, then has two tasks with one run, which a restore cannot store.
import type { Write } from '@paceline/planner';

type Launches = Extract<Write, { type: 'launches' }>;

/** Backups list launches in order, a page at a time, so two tasks with one run are never further apart than this. */
const STRETCH_TASKS = 20_000;
/** Ended tasks are held for up to two stretches, and may repeat a run of the stretch before those. */
const STRETCHES_KEPT = 3;

/** Passes one task for each run. Ended tasks are held back for a while, so that a live task wins over them. */
export class RepeatedRuns {
  #passed = [new Set<number>()];
  #held: Launches[] = [];
  #heldBefore: Launches[] = [];
  #tasksInStretch = 0;

  /** Returns what can be stored by now. */
  take(write: Launches): Launches[] {
    if (write.status.ended) this.#held.push(write);
    const ready = write.status.ended ? [] : [this.#pass(write)];
    this.#tasksInStretch += write.tasks.length;
    return this.#tasksInStretch < STRETCH_TASKS ? ready : ready.concat(this.#endStretch());
  }

  takeRest(): Launches[] {
    return this.#heldBefore.concat(this.#held).map((write) => this.#pass(write));
  }

  #endStretch(): Launches[] {
    const ready = this.#heldBefore.map((write) => this.#pass(write));
    [this.#heldBefore, this.#held, this.#tasksInStretch] = [this.#held, [], 0];
    this.#passed = [new Set<number>(), ...this.#passed].slice(0, STRETCHES_KEPT);
    return ready;
  }

  #pass(write: Launches): Launches {
    const tasks = write.tasks.filter(({ run }) => {
      const isNew = !this.#passed.some((runs) => runs.has(run));
      if (isNew) this.#passed[0]?.add(run);
      return isNew;
    });
    return { ...write, tasks };
  }
}
