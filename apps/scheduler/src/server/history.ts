import type { Engine } from '@paceline/engine';
import { messageOf } from '@paceline/mesos/errors';
import type { DurableStore } from '@paceline/store';
import type { Logger } from 'pino';
import type { Settings } from './settings/table.js';

const INTERVAL_MS = 10_000;

/** Removes old ended tasks from the store: every few seconds, and after a reload. */
export class HistoryPruner {
  readonly #engine: Pick<Engine, 'status'>;
  readonly #store: Pick<DurableStore, 'pruneHistory'>;
  readonly #log: Logger;
  readonly #timer = setInterval(() => void this.#prune(), INTERVAL_MS);
  #settings: Settings;
  #isPruning = false;

  constructor(
    engine: Pick<Engine, 'status'>,
    store: Pick<DurableStore, 'pruneHistory'>,
    settings: Settings,
    log: Logger,
  ) {
    this.#engine = engine;
    this.#store = store;
    this.#settings = settings;
    this.#log = log;
  }

  configure(settings: Settings): void {
    this.#settings = settings;
    void this.#prune();
  }

  close(): void {
    clearInterval(this.#timer);
  }

  async #prune(): Promise<void> {
    if (this.#isPruning || this.#engine.status.role !== 'leader') return;
    this.#isPruning = true;
    const { historyMaxAgeMs: maxAgeMs, historyMaxTasks: maxTasks } = this.#settings;
    try {
      const tasks = await this.#store.pruneHistory({ maxAgeMs, maxTasks });
      if (tasks > 0) this.#log.info({ tasks }, 'history pruned');
    } catch (error) {
      this.#log.warn({ cause: messageOf(error) }, 'history was not pruned; trying again later');
    } finally {
      this.#isPruning = false;
    }
  }
}
