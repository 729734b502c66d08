import type { Engine } from '@paceline/engine';
import { messageOf } from '@paceline/mesos/errors';
import type { DurableStore } from '@paceline/store';
import type { Logger } from 'pino';
import type { Settings } from './settings/table.js';

const INTERVAL_MS = 10_000;

/** Removes old ended tasks, audit records and preemptions from the store: every few seconds, and after a reload. */
export function startPruning(
  engine: Engine,
  store: DurableStore,
  settings: Settings,
  log: Logger,
): { configure(next: Settings): void; close(): void } {
  let isPruning = false;
  async function prune(): Promise<void> {
    if (isPruning || engine.status.role !== 'leader') return;
    isPruning = true;
    const { historyMaxAgeMs: maxAgeMs, historyMaxTasks: maxTasks, auditMaxAgeMs } = settings;
    await report('history', 'tasks', store.pruneHistory({ maxAgeMs, maxTasks }));
    await report('audit trail', 'records', store.pruneLog({ maxAgeMs: auditMaxAgeMs }));
    isPruning = false;
  }
  async function report(what: string, unit: string, pruning: Promise<number>): Promise<void> {
    try {
      const count = await pruning;
      if (count > 0) log.info({ [unit]: count }, `${what} pruned`);
    } catch (error) {
      log.warn({ cause: messageOf(error) }, `${what} was not pruned; trying again later`);
    }
  }
  const timer = setInterval(() => void prune(), INTERVAL_MS);
  return {
    configure(next) {
      settings = next;
      void prune();
    },
    close: () => clearInterval(timer),
  };
}
