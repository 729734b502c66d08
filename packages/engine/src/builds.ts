import type { Build, Planner } from '@paceline/planner';
import type { BuiltBatch } from '@paceline/taskbuilder';
import type { Timers } from './clock.js';
import { reportTrouble, type Context } from './context.js';

const FIRST_PAUSE_MS = 10;
const MAX_PAUSE_MS = 2000;

/** The batches that are with the builder. */
export class Builds {
  taskCount = 0;
  readonly #context: Context;
  readonly #planner: Planner;
  readonly #timers: Timers;
  readonly #wake: () => void;
  #batchCount = 0;
  #pauseMs = FIRST_PAUSE_MS;
  #isPaused = false;

  constructor(context: Context, planner: Planner, timers: Timers, wake: () => void) {
    this.#context = context;
    this.#planner = planner;
    this.#timers = timers;
    this.#wake = wake;
  }

  get hasRoom(): boolean {
    return !this.#isPaused && this.#batchCount < this.#context.builder.concurrency;
  }

  async run(build: Build): Promise<void> {
    const { builder, clock, observer } = this.#context;
    const startedAtMs = clock.monotonicMs();
    this.#batchCount++;
    this.taskCount += build.taskCount;
    let result: BuiltBatch | undefined;
    try {
      result = await builder.build(build.batch);
      this.#pauseMs = FIRST_PAUSE_MS;
    } catch (error) {
      this.#pauseAfter(error);
    }
    this.#batchCount--;
    this.taskCount -= build.taskCount;
    if (result) observer.onTiming?.('build', clock.monotonicMs() - startedAtMs);
    this.#wake();
    this.#planner.finishBuild(build, result);
  }

  /** A builder that always fails must not be called in a tight loop. */
  #pauseAfter(error: unknown): void {
    this.#context.counters.failedBuilds++;
    if (this.#isPaused) return;
    reportTrouble(this.#context, 'builder', error);
    this.#isPaused = true;
    this.#timers.after(this.#pauseMs, () => {
      this.#isPaused = false;
      this.#wake();
    });
    this.#pauseMs = Math.min(this.#pauseMs * 2, MAX_PAUSE_MS);
  }
}
