import type { v1 } from '@paceline/mesos/codec';
import type { Context } from './context.js';

/** The time that loading the store, or reading the next list, may take before a list is too old to begin a term with. */
const SPARE_MS = 5000;

export type AgentList = v1.master.Response.GetAgents.$Properties;

/** A list of agents that was asked for before the term began. */
export interface AgentsAhead {
  readonly answer: Promise<AgentList>;
  readonly usableUntilMs: number;
  /** It was read while another scheduler led, so the store may know of agents that joined after it. */
  readonly isOld: boolean;
}

/**
 * A large cluster's list of agents is slow to write and to decode. So a standby reads it as often as a leader does, and
 * a term begins with that one.
 */
export class StandbyAgents {
  readonly #context: Context;
  #kept: AgentsAhead | undefined;
  #request: Promise<AgentList> | undefined;
  #askedAtMs = -Infinity;

  constructor(context: Context) {
    this.#context = context;
  }

  readIfDue(): void {
    const { clock, settings } = this.#context;
    if (!this.#request && clock.monotonicMs() >= this.#askedAtMs + settings.agentSyncIntervalMs) void this.#read();
  }

  /** Without a kept list it asks for one, which the master writes while memory is being rebuilt from the store. */
  forTerm(): AgentsAhead {
    const { operator, clock } = this.#context;
    const nowMs = clock.monotonicMs();
    if (this.#kept && nowMs <= this.#kept.usableUntilMs) return this.#kept;
    const answer = operator.getAgents();
    // The term deals with a failure, if it comes to one.
    answer.catch(() => undefined);
    return { answer, usableUntilMs: nowMs + SPARE_MS, isOld: false };
  }

  forget(): void {
    this.#kept = this.#request = undefined;
    this.#askedAtMs = -Infinity;
  }

  async #read(): Promise<void> {
    const { operator, clock, settings } = this.#context;
    this.#askedAtMs = clock.monotonicMs();
    const answer = (this.#request = operator.getAgents());
    // A failure only makes the takeover slower, and the leader reports its own.
    const list = await answer.catch(() => undefined);
    if (answer !== this.#request) return;
    this.#request = undefined;
    const usableUntilMs = this.#askedAtMs + settings.agentSyncIntervalMs + SPARE_MS;
    if (list) this.#kept = { answer, usableUntilMs, isOld: true };
  }
}
