import type { CheckResult } from '@paceline/mesos/codec';
import type { Planner, Probe } from '@paceline/planner';
import type { Timers } from './clock.js';

/** Sends the requests of the checks that Mesos does not run. */
export interface Prober {
  /** It never rejects. Once the signal is aborted, it lets go of its connection, and its result is not used. */
  probe(probe: Probe, signal: AbortSignal): Promise<CheckResult>;
}

type ProbeCounters = Record<'answeredProbes' | 'unansweredProbes', number>;

interface Term {
  readonly planner: Planner;
  readonly timers: Timers;
  readonly guard: (change: () => void) => void;
}

/** Runs the probes that the planner asks for in one term, and keeps their time. */
export class Probing {
  readonly #prober: Prober;
  readonly #counters: ProbeCounters;
  readonly #term: Term;
  readonly #underWay = new Set<AbortController>();

  constructor(prober: Prober, counters: ProbeCounters, term: Term) {
    this.#prober = prober;
    this.#counters = counters;
    this.#term = term;
  }

  startDue(): void {
    for (const probe of this.#term.planner.takeProbes()) this.#start(probe);
  }

  close(): void {
    for (const controller of this.#underWay) controller.abort();
    this.#underWay.clear();
  }

  #start(probe: Probe): void {
    const { planner, timers, guard } = this.#term;
    const controller = new AbortController();
    const finish = (result: CheckResult): void => {
      if (!this.#underWay.delete(controller)) return;
      cancelTimer();
      const isAnswered = result !== 'empty' && !('connected' in result && !result.connected);
      this.#counters[isAnswered ? 'answeredProbes' : 'unansweredProbes']++;
      guard(() => planner.finishProbe(probe, result));
    };
    const cancelTimer = timers.after(probe.timeoutMs, () => {
      finish('empty');
      controller.abort();
    });
    this.#underWay.add(controller);
    void this.#prober.probe(probe, controller.signal).then(finish);
  }
}
