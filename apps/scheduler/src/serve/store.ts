// The store of a running scheduler.
import { openStore, type DurableStore } from '@paceline/store';
import type { Logger } from 'pino';
import { SQLITE_WORKER_URL } from '../paths.js';
import type { Settings } from './settings/table.js';

export async function openSchedulerStore(
  { store: postgresUrl, lease: leaseMs, dataDir }: Settings,
  _log: Logger,
  _command: 'serve' | 'dev',
): Promise<DurableStore> {
  return openStore(postgresUrl === undefined ? { dataDir, workerFile: SQLITE_WORKER_URL } : { postgresUrl, leaseMs });
}
