/** More runs than a scheduler gives out in a day at full speed. */
const RESTORE_GAP = 2_000_000_000;

/** The counter that numbers tasks and jobs. No number may come twice, whatever the clock does. */
export class Runs {
  #last: number;
  #isChanged = false;
  readonly #lastStored: number;
  /** The runs above this, up to `#last`, are this term's own. */
  readonly #beforeOwn: number;

  constructor(lastStored: number, nowMs: number) {
    this.#lastStored = lastStored;
    // Starting from the clock passes the runs of any newer copy of the store, as long as the clock is right.
    this.#last = this.#beforeOwn = Math.max(lastStored, Math.floor(nowMs) * 1000);
  }

  next(): number {
    this.#isChanged = true;
    return ++this.#last;
  }

  /** Whether only a later state of the store can have launched it. */
  isFromNewerStore(run: number): boolean {
    return run > this.#lastStored && (run <= this.#beforeOwn || run > this.#last);
  }

  /** Call with every run that Mesos names and the store lacks. */
  pass(run: number): void {
    if (run <= this.#last) return;
    this.#last = run;
    this.#isChanged = true;
  }

  /** After a restore: Mesos has forgotten some of the runs since the backup, and cannot reach others. */
  passUnseen(): void {
    this.pass(this.#last + RESTORE_GAP);
  }

  /** The number to store, if it has changed since the last call. */
  takeChange(): number | undefined {
    const wasChanged = this.#isChanged;
    this.#isChanged = false;
    return wasChanged ? this.#last : undefined;
  }
}
