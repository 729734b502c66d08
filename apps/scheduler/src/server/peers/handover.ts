// A leader that is told to stop stays for a moment and redirects, since its clients and their load balancer learn only
// later that another scheduler leads.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Roster } from './roster.js';

const POLL_MS = 50;

export class Handover {
  readonly #roster: Roster;
  readonly #log: Logger;
  #timeMs = 0;

  constructor(roster: Roster, log: Logger) {
    this.#roster = roster;
    this.#log = log;
  }

  get isUnderWay(): boolean {
    return this.#timeMs > 0;
  }

  /** From now on, requests wait for the next leader. */
  begin(timeMs: number): void {
    this.#timeMs = timeMs;
  }

  end(): void {
    this.#timeMs = 0;
  }

  /** Call once the lease is released. It ends early when no scheduler is left to send anybody to. */
  async linger(): Promise<void> {
    const roster = this.#roster;
    const startedAtMs = performance.now();
    for (let round = 0; performance.now() - startedAtMs < this.#timeMs; round++) {
      await roster.refresh();
      if (!roster.hasSuccessor) break;
      if (round === 0) this.#log.info({ forMs: this.#timeMs }, 'redirecting to the next leader');
      await sleep(POLL_MS);
    }
    this.end();
  }
}
