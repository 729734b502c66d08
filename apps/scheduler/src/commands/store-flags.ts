// For the commands that open a store themselves. They find it as `serve` does.
import type { DurableStore } from '@paceline/store';
import { Option, type Command } from 'commander';
import { SQLITE_WORKER_URL } from '../paths.js';

export interface StoreFlags {
  readonly dataDir?: string;
  readonly store?: string;
}

/** Only `create` makes a data directory that is missing. `read` works beside a running scheduler. */
export type StoreAccess = 'read' | 'write' | 'create';

const GROUP = 'Store:';

export function withStoreFlags(command: Command): Command {
  return command
    .addOption(new Option('--data-dir <dir>', 'the directory of a SQLite store').conflicts('store').helpGroup(GROUP))
    .addOption(new Option('--store <url>', 'a postgres:// URL').helpGroup(GROUP));
}

export function namesStore(command: Command): boolean {
  return ['dataDir', 'store', 'config'].some((flag) => command.getOptionValueSource(flag) === 'cli');
}

export async function withStore<Result>(
  flags: StoreFlags,
  access: StoreAccess,
  use: (store: DurableStore) => Promise<Result>,
): Promise<Result> {
  const { openStore } = await import('@paceline/store');
  const store = await openStore(
    flags.store === undefined
      ? {
          dataDir: flags.dataDir ?? 'paceline-data',
          workerFile: SQLITE_WORKER_URL,
          readOnly: access === 'read',
          mustExist: access !== 'create',
        }
      : { postgresUrl: flags.store },
  );
  try {
    return await use(store);
  } finally {
    await store.close();
  }
}
