// The store of a running scheduler.
import { openStore, type DurableStore, type HoldOutcome, type HoldRequest } from '@paceline/store';
import type { Logger } from 'pino';
import { SQLITE_WORKER_URL } from '../paths.js';
import { refuseDevDataDir } from '../common/dev-data.js';
import type { Settings } from './settings/table.js';

const HOLD_MESSAGES: Record<HoldOutcome, string> = {
  held: 'the store is held as a restored one; see "paceline recovery status"',
  'held-before': '--held changes nothing, since it has been used on this copy of the store; remove it',
  'in-use': '--held changes nothing, since another scheduler leads this store; remove it',
};

export async function openSchedulerStore(
  { store: postgresUrl, leaseMs, dataDir, held }: Settings,
  log: Logger,
  command: 'serve' | 'dev',
): Promise<DurableStore> {
  if (postgresUrl === undefined && command === 'serve') await refuseDevDataDir(dataDir);
  // At any level, since a wrong directory or a missing variable shows nowhere else.
  const always = log.child({}, { level: 'info' });
  const hold: HoldRequest = { isAsked: held, onOutcome: (outcome) => always.warn(HOLD_MESSAGES[outcome]) };
  const store = await openStore(
    postgresUrl === undefined
      ? { dataDir, workerFile: SQLITE_WORKER_URL, hold }
      : { postgresUrl, leaseMs, mayBeLate: true, hold },
  );
  always.info({ store: store.place }, 'store opened');
  store.watch((cause) => log.error({ cause }, 'the store is damaged'));
  return store;
}
