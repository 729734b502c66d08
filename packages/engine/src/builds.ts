import type { Build } from '@paceline/planner';
import type { BuiltBatch } from '@paceline/taskbuilder';
import { reportTrouble, type Context, type TermContext } from './context.js';
import { withSecretValues } from './secrets/in-clear.js';

const FIRST_PAUSE_MS = 10;
const MAX_PAUSE_MS = 2000;

/** The batches that are with the builder. */
export class Builds {
  taskCount = 0;
  readonly #context: Context;
  readonly #term: TermContext;
  #batchCount = 0;
  #pauseMs = FIRST_PAUSE_MS;
  #isPaused = false;

  constructor(context: Context, term: TermContext) {
    this.#context = context;
    this.#term = term;
  }

  get hasRoom(): boolean {
    return !this.#isPaused && this.#batchCount < this.#context.builder.concurrency;
  }

  async run(build: Build): Promise<void> {
    const { builder, clock, observer, settings } = this.#context;
    const startedAtMs = clock.monotonicMs();
    this.#batchCount++;
    this.taskCount += build.taskCount;
    let result: BuiltBatch | undefined;
    try {
      result = await builder.build(withSecretValues(build, settings.keyring));
      this.#pauseMs = FIRST_PAUSE_MS;
    } catch (error) {
      this.#pauseAfter(error);
    }
    this.#batchCount--;
    this.taskCount -= build.taskCount;
    if (result) observer.onTiming?.('build', clock.monotonicMs() - startedAtMs);
    this.#term.wake();
    this.#term.planner.finishBuild(build, result);
  }

  /** A builder that always fails must not be called in a tight loop. */
  #pauseAfter(error: unknown): void {
    this.#context.counters.failedBuilds++;
    if (this.#isPaused) return;
    reportTrouble(this.#context, 'builder', error);
    this.#isPaused = true;
    this.#term.timers.after(this.#pauseMs, () => {
      this.#isPaused = false;
      this.#term.wake();
    });
    this.#pauseMs = Math.min(this.#pauseMs * 2, MAX_PAUSE_MS);
  }
}
