import type { Step, Write } from '@paceline/planner';
import type { Timers } from './clock.js';
import { reportTrouble, type Context } from './context.js';
import { StoreError } from './ports.js';
import { Unavailable } from './reports.js';

const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 1000;
/** After this long the term ends, which hands our offers back to the other frameworks. */
const MAX_FAILING_MS = 30_000;

interface Waiter {
  readonly resolve: () => void;
  readonly reject: (error: Error) => void;
}

export interface CommitterOptions {
  readonly timers: Timers;
  readonly takeStep: () => Step;
  /** Only now may anything else in the step happen. */
  readonly onDurable: (step: Step) => void;
  readonly onGiveUp: (error: Error) => void;
}

/** Keeps one commit in flight while the next step gathers, so that one fsync covers everything that is ready. */
export class Committer {
  /** Why the commit in flight has not got through yet. */
  failure: string | undefined = undefined;
  lastCommit: Promise<unknown> = Promise.resolve();
  readonly #context: Context;
  readonly #options: CommitterOptions;
  #gathering: Waiter[] = [];
  #committing: Waiter[] = [];
  #isBusy = false;
  #refusal: Error | undefined;

  constructor(context: Context, options: CommitterOptions) {
    this.#context = context;
    this.#options = options;
  }

  get isBusy(): boolean {
    return this.#isBusy;
  }

  /** Resolves once all that has been decided so far is durable. That takes a later `flush`. */
  durable(): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#refusal) reject(this.#refusal);
      else this.#gathering.push({ resolve, reject });
    });
  }

  flush(): void {
    if (this.#isBusy || this.#refusal) return;
    const step = this.#options.takeStep();
    [this.#committing, this.#gathering] = [this.#gathering, []];
    if (step.writes.length === 0) {
      this.#release(step);
      return;
    }
    this.#isBusy = true;
    this.lastCommit = this.#commit(step.writes).then((isDurable) => {
      if (!isDurable || this.#refusal) return;
      this.#isBusy = false;
      this.#release(step);
    });
  }

  close(refusal: Error): void {
    this.#refusal = refusal;
    this.#rejectWaiters(refusal);
  }

  /** A failed commit may have landed, so it is repeated unchanged and nothing overtakes it. */
  async #commit(writes: readonly Write[]): Promise<boolean> {
    const { store, clock, counters, observer } = this.#context;
    const startedAtMs = clock.monotonicMs();
    for (let retryMs = FIRST_RETRY_MS; !this.#refusal; retryMs = Math.min(retryMs * 2, MAX_RETRY_MS)) {
      try {
        await store.commit(writes);
      } catch (error) {
        if (!this.#noteFailure(error as Error, clock.monotonicMs() - startedAtMs)) return false;
        await this.#options.timers.sleep(retryMs);
        continue;
      }
      counters.commits++;
      observer.onTiming?.('commit', clock.monotonicMs() - startedAtMs);
      if (this.failure !== undefined) observer.onLifecycle?.({ type: 'store-recovered' });
      this.failure = undefined;
      return true;
    }
    return false;
  }

  /** Says whether to try again. */
  #noteFailure(error: Error, failingMs: number): boolean {
    if (this.#refusal) return false;
    this.#context.counters.failedCommits++;
    if (this.failure === undefined) reportTrouble(this.#context, 'store', error);
    this.failure = error.message;
    const doubt = 'The change may still take effect. Repeat the request once the store works.';
    this.#rejectWaiters(new Unavailable('store-unavailable', `${this.failure} ${doubt}`));
    if (error instanceof StoreError && error.code === 'unavailable' && failingMs < MAX_FAILING_MS) return true;
    this.#options.onGiveUp(error);
    return false;
  }

  #release(step: Step): void {
    for (const { resolve } of this.#committing.splice(0)) resolve();
    this.#options.onDurable(step);
  }

  #rejectWaiters(error: Error): void {
    for (const { reject } of [...this.#committing.splice(0), ...this.#gathering.splice(0)]) reject(error);
  }
}
