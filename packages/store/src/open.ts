import { streamBackup } from './backup.js';
import { toBatch } from './batch.js';
import { listTasks } from './list.js';
import { loadState } from './load.js';
import { openPostgres } from './postgres/database.js';
import { Pruner } from './prune.js';
import { restoreBackup } from './restore.js';
import { openSqlite } from './sqlite/database.js';
import type { DurableStore, StoreLocation } from './types.js';

/** Every failure, here and in the store's methods, is a `StoreError`. */
export async function openStore(location: StoreLocation): Promise<DurableStore> {
  const database = await ('postgresUrl' in location ? openPostgres(location) : openSqlite(location));
  const pruner = new Pruner(database);
  return {
    acquireLease: (ownUrl) => database.acquireLease(ownUrl).finally(() => pruner.forgetCount()),
    renewLease: (atLeastMs) => database.renewLease(atLeastMs),
    releaseLease: () => database.releaseLease(),
    load: () => loadState(database),
    async commit(writes) {
      try {
        await database.write(toBatch(writes));
      } finally {
        pruner.noteCommit(writes);
      }
    },
    listTasks: (query) => listTasks(database, query),
    pruneHistory: (limits) => pruner.prune(limits),
    backup: () => streamBackup(database),
    restore: (backup) => restoreBackup(database, backup),
    sizeBytes: () => database.sizeBytes(),
    close: () => database.close(),
  };
}
