// For the commands that open a store themselves. They find it as `serve` does: flags, variables, then the file.
import type { DurableStore } from '@paceline/store';
import { Option, type Command } from 'commander';
import { SQLITE_WORKER_URL } from '../paths.js';
import { addSettingFlags, type ServeFlags } from '../serve/settings/flags.js';

export type StoreFlags = Pick<ServeFlags, 'dataDir' | 'store' | 'config'>;

/** Only `create` makes a data directory that is missing. `read` works beside a running scheduler. */
export type StoreAccess = 'read' | 'write' | 'create';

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
    import('../serve/settings/load.js'),
  ]);
  const { dataDir, store: postgresUrl } = await loadSettings({
    flags: { dataDir: flags.dataDir, store: flags.store, config: flags.config },
    env: process.env,
  });
  const store = await openStore(
    postgresUrl === undefined
      ? { dataDir, workerFile: SQLITE_WORKER_URL, readOnly: access === 'read', mustExist: access !== 'create' }
      : { postgresUrl },
  );
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}
