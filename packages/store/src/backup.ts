// A backup is gzip JSON Lines: a header, the writes that would rebuild the store, and a trailer with the SHA-256
// of every line before it. It says nothing of tables, so either store restores it, whatever its schema becomes.
import { createHash } from 'node:crypto';
import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { StoreError } from '@paceline/engine';
import type { TaskLaunch, TaskRecord, TaskStatus } from '@paceline/planner';
import type { RecordKind } from './batch.js';
import { select, STALL_MS, type Database, type Reader } from './database.js';
import { allTasks } from './list.js';

export const BACKUP_TYPE = 'paceline-backup';
export const BACKUP_FORMAT = 1;

const PAGE_RECORDS = 200;

export function streamBackup(database: Database): Readable {
  const gzip = createGzip({ level: 3 });
  const stall = setTimeout(() => {
    gzip.destroy(new StoreError('unavailable', `The backup made no progress for ${STALL_MS / 1000} s.`));
  }, STALL_MS).unref();

  async function* text(): AsyncGenerator<string> {
    const snapshot = await database.snapshot();
    try {
      const hash = createHash('sha256');
      for await (const lines of contents(snapshot)) {
        stall.refresh();
        hash.update(lines);
        yield lines;
      }
      yield line({ type: 'end', sha256: hash.digest('hex') });
    } finally {
      await snapshot.close();
    }
  }
  // A failure reaches the caller through the returned stream, which `pipeline` destroys with it.
  return pipeline(Readable.from(text(), { objectMode: false }), gzip, () => clearTimeout(stall));
}

async function* contents(snapshot: Reader): AsyncGenerator<string> {
  yield line({ type: BACKUP_TYPE, format: BACKUP_FORMAT, createdAtMs: Date.now() });
  const sql = `SELECT job_id, kind, key, body FROM records WHERE (job_id, kind, key) > ($1, $2, $3)
               ORDER BY job_id, kind, key LIMIT ${PAGE_RECORDS}`;
  for (let params = [Number.MIN_SAFE_INTEGER, '', '']; ;) {
    const rows = await select<[jobId: number, kind: RecordKind, key: string, body: string]>(snapshot, { sql, params });
    const last = rows.at(-1);
    if (last === undefined) break;
    yield rows.map(([, kind, , body]) => `{"type":"${kind}","record":${body}}\n`).join('');
    params = last.slice(0, 3);
  }
  for await (const tasks of allTasks(snapshot)) yield launchLines(tasks);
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
