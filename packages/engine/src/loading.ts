import { Planner } from '@paceline/planner';
import type { AgentsAhead, StandbyAgents } from './agents-ahead.js';
import type { Context } from './context.js';
import { runInTurns } from './slices.js';

/** What a term begins with. */
export interface Loaded {
  readonly planner: Planner;
  readonly agents: AgentsAhead | undefined;
}

/** Builds a term's memory from the store. It writes nothing, so a standby may do it before it has the lease. */
export class Loader {
  readonly #context: Context;
  readonly #agents: StandbyAgents;
  #ahead: { readonly revision: string; readonly loaded: Promise<Loaded>; readonly stop: AbortController } | undefined;
  #isReading = false;

  constructor(context: Context, agents: StandbyAgents) {
    this.#context = context;
    this.#agents = agents;
  }

  /** Has this revision loaded, and drops any other. */
  loadAhead(revision: string | undefined): void {
    if (revision === this.#ahead?.revision) return;
    this.drop();
    // A read cannot be called back, so a leader that still commits would have one more queued at every look.
    if (revision === undefined || this.#isReading) return;
    const stop = new AbortController();
    this.#ahead = { revision, loaded: this.#load(stop.signal), stop };
    // `load` tries again, and reports the failure if it lasts.
    this.#ahead.loaded.catch(() => undefined);
  }

  drop(): void {
    this.#ahead?.stop.abort();
    this.#ahead = undefined;
  }

  /** Call with the lease in hand. It uses what was loaded ahead, if nothing has been committed since. */
  load(revision: string | undefined): Promise<Loaded> {
    if (revision !== this.#ahead?.revision) this.drop();
    const ahead = this.#ahead;
    this.#ahead = undefined;
    return ahead?.loaded.catch(() => this.#load()) ?? this.#load();
  }

  async #load(signal?: AbortSignal): Promise<Loaded> {
    const { store, clock } = this.#context;
    this.#isReading = true;
    const stored = await store.load().finally(() => (this.#isReading = false));
    signal?.throwIfAborted();
    // A restored store adopts tasks, and must know every agent that they are on.
    if (stored.scheduler?.restore) this.#agents.forget();
    // It also keeps away from Mesos until it is told to subscribe.
    const agents = stored.scheduler?.restore === 'waiting' ? undefined : this.#agents.forTerm();
    const loading = Planner.load(stored, this.#context.settings, Math.floor(clock.wallMs()));
    const planner = await runInTurns(clock, loading, (run) => {
      signal?.throwIfAborted();
      return run();
    });
    return { planner, agents };
  }
}
