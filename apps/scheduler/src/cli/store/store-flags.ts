// For the commands that open a store themselves. They find it as `serve` does: flags, variables, then the file.
import type { DurableStore } from '@paceline/store';
import { Option, type Command } from 'commander';
import { UserError } from '../../common/errors.js';
import { SQLITE_WORKER_URL } from '../../paths.js';
import { addSettingFlags, type ServeFlags } from '../../server/settings/flags.js';

export type StoreFlags = Pick<ServeFlags, 'dataDir' | 'store' | 'config'>;

/**
 * Only `create` makes a data directory that is missing, and only `retire` opens a store that is retired. `read` works
 * beside a running scheduler, and changes nothing.
 */
export type StoreAccess = 'read' | 'write' | 'create' | 'retire';

const RENEW_INTERVAL_MS = 500;

export function withStoreFlags(command: Command): Command {
  return addSettingFlags(command, (name) => name === 'dataDir' || name === 'store').addOption(
    new Option('--config <file>', "the scheduler's settings file, if that names the store").helpGroup('The store:'),
  );
}

export function namesStore({ dataDir, store, config }: StoreFlags): boolean {
  return (dataDir ?? store ?? config) !== undefined;
}

export async function withStore<Result>(
  flags: StoreFlags,
  access: StoreAccess,
  use: (store: DurableStore) => Promise<Result>,
): Promise<Result> {
  const [{ openStore }, { loadSettings }] = await Promise.all([
    import('@paceline/store'),
    import('../../server/settings/load.js'),
  ]);
  const { dataDir, store: postgresUrl } = await loadSettings({
    flags: { dataDir: flags.dataDir, store: flags.store, config: flags.config },
    env: process.env,
  });
  if (postgresUrl === undefined && access === 'create') {
    await (await import('../../common/dev-data.js')).refuseDevDataDir(dataDir);
  }
  const location =
    postgresUrl === undefined
      ? { dataDir, workerFile: SQLITE_WORKER_URL, readOnly: access === 'read', mustExist: access !== 'create' }
      : { postgresUrl };
  const store = await openStore({ ...location, mayBeRetired: access === 'retire' });
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}

/** Nobody else commits during `work`. If the lease is lost all the same, the store refuses what `work` writes. */
export async function withLease<Result>(store: DurableStore, work: () => Promise<Result>): Promise<Result> {
  const lease = await store.acquireLease('');
  if (!lease.leading) {
    const leader = lease.leaderUrl ?? 'Another process';
    throw new UserError(`${leader} holds this store. Stop every scheduler, and try again.`);
  }
  const renewals = setInterval(() => void store.renewLease().catch(() => undefined), RENEW_INTERVAL_MS);
  try {
    return await work();
  } finally {
    clearInterval(renewals);
    await store.releaseLease();
  }
}
