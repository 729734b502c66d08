// Preloaded into a scheduler. While the folder HOLD_FLUSHES_IN exists, the store's thread stops before each COMMIT. It
// leaves the file `held` there, with the connection's `synchronous` setting in it, and goes on once that is removed.
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';

const folder = process.env.HOLD_FLUSHES_IN;
const [draft, held] = [join(folder, 'draft'), join(folder, 'held')];
const neverSignalled = new Int32Array(new SharedArrayBuffer(4));
const { exec } = Sqlite.prototype;

Sqlite.prototype.exec = function (sql) {
  if (sql === 'COMMIT' && existsSync(folder)) {
    writeFileSync(draft, String(this.pragma('synchronous', { simple: true })));
    renameSync(draft, held);
    while (existsSync(held)) Atomics.wait(neverSignalled, 0, 0, 5);
  }
  return exec.call(this, sql);
};
