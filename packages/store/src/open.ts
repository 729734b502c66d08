import { streamBackup } from './backup.js';
import { toBatch } from './batch.js';
import type { Database } from './database.js';
import { FirstContact } from './first-contact.js';
import { Health } from './health.js';
import { HistoryClock } from './history-clock.js';
import { listTasks } from './list.js';
import { loadState } from './load.js';
import { openPostgres } from './postgres/database.js';
import { Pruner } from './prune.js';
import { restoreBackup } from './restore.js';
import { refuseIfRetired, retire } from './retirement.js';
import { openSqlite } from './sqlite/database.js';
import type { DurableStore, StoreLocation } from './types.js';

/** Every failure, here and in the store's methods, is a `StoreError`. */
export async function openStore(location: StoreLocation): Promise<DurableStore> {
  const database = 'postgresUrl' in location ? openPostgres(location) : await openSqlite(location);
  const expectInService = (): Promise<void> => (location.mayBeRetired ? Promise.resolve() : refuseIfRetired(database));
  const contact = new FirstContact(async () => {
    await database.checkServer?.();
    await expectInService();
  });
  try {
    await ('postgresUrl' in location && location.mayBeLate ? contact.attempt() : contact.make());
  } catch (error) {
    await database.close();
    throw error;
  }
  return storeOn(database, contact, expectInService);
}

function storeOn(database: Database, contact: FirstContact, expectInService: () => Promise<void>): DurableStore {
  const clock = new HistoryClock();
  const pruner = new Pruner(database, clock);
  const health = new Health();
  return {
    place: database.place,
    get problem() {
      return health.problem;
    },
    async acquireLease(ownUrl) {
      await contact.make();
      const answer = await database.acquireLease(ownUrl).finally(() => pruner.forgetCount());
      if (!answer.leading) return answer;
      // It may have been retired while this scheduler stood by.
      await expectInService();
      await clock.resume(database);
      return answer;
    },
    renewLease: () => database.renewLease(),
    releaseLease: () => database.releaseLease(),
    load: () => loadState(database),
    async commit(writes) {
      try {
        const batch = toBatch(writes, clock.nowMs());
        const addsHistory = batch.changes.some(([, endedAtMs]) => endedAtMs !== null);
        await database.write(addsHistory ? clock.saveWith(batch) : batch);
      } finally {
        pruner.noteCommit(writes);
      }
    },
    listTasks: (query) => health.noting(listTasks(database, query)),
    pruneHistory: (limits) => health.noting(pruner.prune(limits)),
    backup: () => streamBackup(database, (error) => health.note(error)),
    restore: (backup) => restoreBackup(database, backup),
    retire: (backupFile) => retire(database, backupFile),
    watch: (onDamage) => health.watch(database.checks, onDamage),
    sizeBytes: () => database.sizeBytes(),
    close() {
      health.close();
      return database.close();
    },
  };
}
