// The store of a running scheduler.
import { openStore, type DurableStore } from '@paceline/store';
import type { Logger } from 'pino';
import { SQLITE_WORKER_URL } from '../paths.js';
import { refuseDevDataDir } from '../common/dev-data.js';
import type { Settings } from './settings/table.js';

export async function openSchedulerStore(
  { store: postgresUrl, leaseMs, dataDir }: Settings,
  log: Logger,
  command: 'serve' | 'dev',
): Promise<DurableStore> {
  if (postgresUrl === undefined && command === 'serve') await refuseDevDataDir(dataDir);
  const store = await openStore(
    postgresUrl === undefined ? { dataDir, workerFile: SQLITE_WORKER_URL } : { postgresUrl, leaseMs, mayBeLate: true },
  );
  // At any level, since a wrong directory or a missing variable shows nowhere else.
  log.child({}, { level: 'info' }).info({ store: store.place }, 'store opened');
  store.watch((cause) => log.error({ cause }, 'the store is damaged'));
  return store;
}
