import type { Outcome } from '@paceline/trace';

/** What a task did in the trace. One that Mesos dropped did nothing. */
export interface Act {
  readonly outcome: (typeof OUTCOMES)[number];
  readonly ranMs: number;
}

const OUTCOMES = ['finished', 'failed', 'killed', 'lost'] as const;

/**
 * What the tasks of one job did, by instance and attempt. A task's end is written long after its launch, so this is
 * the one part of a trace that a replay holds in memory. An act is packed into one number to keep it small.
 */
export class Script {
  readonly #firstActs: (number | undefined)[] = [];
  #laterActs: Map<number, number[]> | undefined;

  add(instance: number, outcome: Outcome, ranMs: number): void {
    if (outcome === 'dropped') return;
    const packed = Math.round(ranMs) * OUTCOMES.length + OUTCOMES.indexOf(outcome);
    if (this.#firstActs[instance] === undefined) {
      this.#firstActs[instance] = packed;
      return;
    }
    this.#laterActs ??= new Map();
    const later = this.#laterActs.get(instance);
    if (later) later.push(packed);
    else this.#laterActs.set(instance, [packed]);
  }

  /** Attempts count from 0. Undefined for a task that was still running, or not yet launched, when the trace ended. */
  act(instance: number, attempt: number): Act | undefined {
    const packed = attempt === 0 ? this.#firstActs[instance] : this.#laterActs?.get(instance)?.[attempt - 1];
    if (packed === undefined) return undefined;
    const outcome = OUTCOMES[packed % OUTCOMES.length] as Act['outcome'];
    return { outcome, ranMs: Math.floor(packed / OUTCOMES.length) };
  }
}
