import { setTimeout as sleep } from 'node:timers/promises';
import { StoreError } from '@paceline/engine';
import { streamBackup } from './backup.js';
import { backupTimeOf } from './backup-time.js';
import { toBatch } from './batch.js';
import { Health } from './health.js';
import { HistoryClock } from './history-clock.js';
import { Hold } from './hold.js';
import { listTasks } from './list.js';
import { loadState } from './load.js';
import { PostgresDatabase } from './postgres/database.js';
import { Pruner } from './prune.js';
import { listLog } from './read-log.js';
import { restoreBackup } from './restore.js';
import { refuseIfRetired, retire } from './retirement.js';
import { SqliteDatabase } from './sqlite/database.js';
import type { DurableStore, StoreLocation } from './types.js';

/** Long enough for a server that is up to refuse a wrong setting. */
const PATIENCE_MS = 1000;

/** Every failure, here and in the store's methods, is a `StoreError`. */
export async function openStore(location: StoreLocation): Promise<DurableStore> {
  const database = 'postgresUrl' in location ? new PostgresDatabase(location) : new SqliteDatabase(location);
  const expectInService = (): Promise<void> => (location.mayBeRetired ? Promise.resolve() : refuseIfRetired(database));
  let contact: Promise<void> | undefined;
  // These checks are repeated until they have passed once.
  function makeContact(): Promise<void> {
    contact ??= database.prepare().then(expectInService);
    contact.catch(() => (contact = undefined));
    return contact;
  }
  try {
    await ('postgresUrl' in location && location.mayBeLate ? unlessLate(makeContact()) : makeContact());
  } catch (error) {
    await database.close();
    throw error;
  }

  const clock = new HistoryClock();
  const pruner = new Pruner(database, clock);
  const health = new Health();
  const hold = new Hold(database, location);
  const backupTime = backupTimeOf(location, database);
  return {
    place: database.place,
    roster: 'roster' in database ? database.roster : undefined,
    get problem() {
      return health.problem;
    },
    async acquireLease(ownUrl) {
      await makeContact();
      const answer = await database.lease.acquire(ownUrl).finally(() => pruner.forgetCount());
      if (!answer.leading) return hold.after(answer);
      // It may have been retired while this scheduler stood by.
      await expectInService();
      await clock.resume(database);
      return hold.after(answer);
    },
    renewLease: () => database.lease.renew(),
    releaseLease: () => database.lease.release(),
    load: () => loadState(database),
    async commit(writes) {
      try {
        const batch = toBatch(writes, clock.nowMs());
        const usesClock = batch.entries.length > 0 || batch.changes.some(([, endedAtMs]) => endedAtMs !== null);
        await database.write(usesClock ? clock.saveWith(batch) : batch);
      } finally {
        pruner.noteCommit(writes);
      }
    },
    listTasks: (query) => health.noting(listTasks(database, query)),
    pruneHistory: (limits) => health.noting(pruner.prune(limits)),
    listLog: (query) => health.noting(listLog(database, query)),
    pruneLog: (limits) => health.noting(pruner.pruneLog(limits)),
    backup: () => streamBackup(database, (error) => health.note(error)),
    noteBackup: (atMs) => backupTime.write(atMs),
    lastBackupAtMs: () => backupTime.read(),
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

/** Resolves without contact if the server is down or silent. */
function unlessLate(contact: Promise<void>): Promise<void> {
  return Promise.race([contact, sleep(PATIENCE_MS, undefined, { ref: false })]).catch((error: unknown) => {
    if (!(error instanceof StoreError) || error.code !== 'unavailable') throw error;
  });
}
