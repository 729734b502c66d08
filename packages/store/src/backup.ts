// A backup is gzip JSON Lines: a header, the writes that would rebuild the store, and a trailer with the SHA-256
// of every line before it. It says nothing of tables, so either store restores it, whatever its schema becomes.
import { createHash } from 'node:crypto';
import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { StoreError } from '@paceline/engine';
import type { TaskLaunch, TaskRecord, TaskStatus } from '@paceline/planner';
import { allTasks } from './all-tasks.js';
import { expectKnownKind, STALL_MS, type Database, type OnDamage, type Snapshot } from './database.js';
import { IS_NO_NOTE, recordPages } from './load.js';
import { allEntries } from './read-log.js';

export const BACKUP_TYPE = 'paceline-backup';
/** Backups and both stores share their format numbers. */
export const BACKUP_FORMAT = 2;

export function streamBackup(database: Database, onDamage: OnDamage): Readable {
  const gzip = createGzip({ level: 3 });
  const stall = setTimeout(() => {
    gzip.destroy(new StoreError('unavailable', `The backup made no progress for ${STALL_MS / 1000} s.`));
  }, STALL_MS).unref();

  async function* text(): AsyncGenerator<string> {
    const snapshot = await database.snapshot();
    try {
      const hash = createHash('sha256');
      let historyDamaged: true | undefined;
      const onLoss: OnDamage = (error) => {
        historyDamaged = true;
        onDamage(error);
      };
      for await (const lines of contents(database.place, snapshot, onLoss)) {
        stall.refresh();
        hash.update(lines);
        yield lines;
      }
      yield line({ type: 'end', sha256: hash.digest('hex'), historyDamaged });
    } finally {
      await snapshot.close();
    }
  }
  // A failure reaches the caller through the returned stream, which `pipeline` destroys with it.
  return pipeline(Readable.from(text(), { objectMode: false }), gzip, () => clearTimeout(stall));
}

async function* contents(place: string, snapshot: Snapshot, onLoss: OnDamage): AsyncGenerator<string> {
  // A store that has not been migrated yet gives a backup that the release which wrote it can restore.
  yield line({ type: BACKUP_TYPE, format: snapshot.format || BACKUP_FORMAT, createdAtMs: Date.now() });
  for await (const rows of recordPages(snapshot, IS_NO_NOTE)) {
    for (const [, kind] of rows) expectKnownKind(place, kind);
    yield rows.map(([, kind, , body]) => `{"type":"${kind}","record":${body}}\n`).join('');
  }
  for await (const tasks of allTasks(snapshot, onLoss)) yield launchLines(tasks);
  for await (const entries of allEntries(snapshot, onLoss)) {
    yield entries.map((entry) => line({ type: 'log', entry })).join('');
  }
}

function launchLines(tasks: readonly TaskRecord[]): string {
  const byStatus = new Map<TaskStatus, TaskLaunch[]>();
  for (const { status, ...launch } of tasks) {
    const alike = byStatus.get(status);
    if (alike === undefined) byStatus.set(status, [launch]);
    else alike.push(launch);
  }
  return Array.from(byStatus, ([status, alike]) => line({ type: 'launches', status, tasks: alike })).join('');
}

function line(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
