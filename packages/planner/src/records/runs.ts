import type { SchedulerRecord } from './stored.js';

type StoredRuns = Pick<SchedulerRecord, 'lastRun' | 'lastLaunchedRun'>;

/** More runs than a scheduler gives out in a day at full speed. */
const RESTORE_GAP = 2_000_000_000;

/** The counter that numbers tasks and jobs. No number may come twice, whatever the clock does. */
export class Runs {
  #last: number;
  #lastLaunched: number;
  #isChanged = false;
  readonly #launchedAtLoad: number;
  /** The runs above this, up to `#last`, are this term's own. */
  readonly #beforeOwn: number;

  constructor({ lastRun, lastLaunchedRun = lastRun }: StoredRuns, nowMs: number) {
    this.#lastLaunched = this.#launchedAtLoad = lastLaunchedRun;
    // Starting from the clock passes the runs of any newer copy of the store, as long as the clock is right.
    this.#last = this.#beforeOwn = Math.max(lastRun, Math.floor(nowMs) * 1000);
  }

  /** Takes this many numbers, and returns the first. */
  next(count = 1): number {
    this.#isChanged = true;
    this.#last += count;
    return this.#last - count + 1;
  }

  /** Whether only a later state of the store can have launched it. */
  isFromNewerStore(run: number): boolean {
    return run > this.#launchedAtLoad && (run <= this.#beforeOwn || run > this.#last);
  }

  /** Call with the highest run of each launch, and with every run that Mesos names and the store lacks. */
  noteLaunched(run: number): void {
    if (run <= this.#lastLaunched) return;
    this.#lastLaunched = run;
    this.#last = Math.max(this.#last, run);
    this.#isChanged = true;
  }

  /** After a restore: Mesos has forgotten some of the runs since the backup, and cannot reach others. */
  passUnseen(): void {
    this.noteLaunched(this.#last + RESTORE_GAP);
  }

  /** What to store, if it has changed since the last call. */
  takeChange(): StoredRuns | undefined {
    const wasChanged = this.#isChanged;
    this.#isChanged = false;
    return wasChanged ? { lastRun: this.#last, lastLaunchedRun: this.#lastLaunched } : undefined;
  }
}
