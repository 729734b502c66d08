import { createHash } from 'node:crypto';
import { pipeline, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { StoreError } from '@paceline/engine';
import type { Write } from '@paceline/planner';
import { BACKUP_FORMAT, BACKUP_TYPE } from './backup.js';
import { toBatch, type Batch } from './batch.js';
import { expectKnownKind, newerFormatError, type Database } from './database.js';
import { RepeatedRuns } from './repeated-runs.js';
import type { BackupCounts, BackupIdentity } from './types.js';
import { upgradeVersion } from './upgrade.js';

const MAX_LINE_CHARS = 64 * 1024 * 1024;
const BATCH_CHARS = 1024 * 1024;

export interface BackupHeader {
  readonly format: number;
  readonly createdAtMs: number;
}

type Line =
  Write | (BackupHeader & { type: typeof BACKUP_TYPE }) | { type: 'end'; sha256: string; historyDamaged?: true };
type OnHeader = (header: BackupHeader) => void;
type Counts = { -readonly [Key in keyof BackupCounts]: BackupCounts[Key] };

export function restoreBackup(database: Database, backup: Readable, onHeader?: OnHeader): Promise<BackupCounts> {
  return readBackup(backup, (batches) => database.fill(batches), onHeader);
}

/** Reads a backup to its end, and rejects as a restore of it would. */
export function checkBackup(backup: Readable): Promise<BackupCounts> {
  return readBackup(backup, (batches) => finished(Readable.from(batches).resume()));
}

/**
 * Reads the start of a backup to learn its framework. It validates nothing, because a truncated backup, or one of a
 * newer format, must also be protected from being overwritten.
 */
export async function identifyBackup(backup: Readable): Promise<BackupIdentity> {
  const text = textOf(backup);
  let frameworkId: string | undefined;
  try {
    // The scheduler's record comes before the first job.
    for await (const lineText of linesOf(text)) {
      const line = parseLine(lineText);
      if (line.type === 'scheduler') frameworkId = line.record.frameworkId;
      if (line.type === 'job') return { frameworkId, hasJobs: true };
    }
  } catch {
    // What came before the fault is all that the file can tell.
  } finally {
    text.destroy();
  }
  return { frameworkId, hasJobs: false };
}

/** A failure of either stream surfaces where the text is read, even one that comes before the reading starts. */
function textOf(backup: Readable): Readable {
  return pipeline(backup, createGunzip(), () => undefined)
    .setEncoding('utf8')
    .on('error', () => undefined);
}

async function readBackup(
  backup: Readable,
  consume: (batches: AsyncIterable<Batch>) => Promise<void>,
  onHeader?: OnHeader,
): Promise<BackupCounts> {
  const text = textOf(backup);
  const counts = { jobs: 0, tasks: 0 };
  try {
    await consume(batchesOf(text, counts, onHeader));
    return counts;
  } finally {
    text.destroy();
  }
}

/** Ends without an error only after the trailer has matched, which is what lets the transaction commit. */
async function* batchesOf(text: AsyncIterable<string>, counts: Counts, onHeader?: OnHeader): AsyncGenerator<Batch> {
  const hash = createHash('sha256');
  const repeatedRuns = new RepeatedRuns();
  let writes: Write[] = [];
  let chars = 0;
  let format = BACKUP_FORMAT;
  let expecting = 'header' as 'header' | 'writes' | 'nothing';
  try {
    for await (const lineText of linesOf(text)) {
      const line = parseLine(lineText);
      if (expecting === 'nothing') throw new Error('it goes on after its trailer');
      if (expecting === 'header') {
        if (line.type !== BACKUP_TYPE || !Number.isInteger(line.format)) throw new Error('it has no backup header');
        if (line.format > BACKUP_FORMAT) throw newerFormatError('The backup', line.format, BACKUP_FORMAT);
        format = line.format;
        onHeader?.({ format, createdAtMs: line.createdAtMs });
        expecting = 'writes';
      } else if (line.type === 'end') {
        if (line.sha256 !== hash.digest('hex')) throw new Error('its checksum does not match');
        if (line.historyDamaged) counts.historyDamaged = true;
        expecting = 'nothing';
        continue;
      } else {
        if ('record' in line) expectKnownKind('The backup', line.type);
        else if (line.type !== 'launches' && line.type !== 'log') throw new Error('a line has an unknown type');
        if (line.type === 'job') counts.jobs++;
        if (line.type === 'launches') counts.tasks += line.tasks.length;
        writes.push(...(line.type === 'launches' ? repeatedRuns.take(line) : [asRestored(line, format)]));
      }
      hash.update(`${lineText}\n`);
      chars += lineText.length;
      if (chars < BATCH_CHARS) continue;
      yield toBatch(writes);
      writes = [];
      chars = 0;
    }
    if (expecting !== 'nothing') throw new Error('it ends before its trailer');
    yield toBatch(writes.concat(repeatedRuns.takeRest()));
  } catch (cause) {
    if (cause instanceof StoreError) throw cause;
    throw new StoreError(
      'bad-backup',
      `This is not a whole Paceline backup: ${(cause as Error).message}. ` +
        'Give the file as it was written, still compressed, or use another backup.',
      { cause },
    );
  }
}

function asRestored(write: Write, format: number): Write {
  if (write.type === 'scheduler') return { ...write, record: { ...write.record, restore: 'waiting' } };
  return write.type === 'version' ? { ...write, record: upgradeVersion(write.record, format) } : write;
}

function parseLine(text: string): Line {
  try {
    return (JSON.parse(text) ?? {}) as Line;
  } catch {
    // The parser's own message quotes the line, which may hold environment values.
    throw new Error('a line is not JSON');
  }
}

/** `readline` has no limit on a line, and also splits at the U+2028 that JSON leaves unescaped. */
async function* linesOf(text: AsyncIterable<string>): AsyncGenerator<string> {
  let partial = '';
  for await (const chunk of text) {
    const [first = '', ...others] = chunk.split('\n');
    partial += first;
    if (partial.length > MAX_LINE_CHARS) throw new Error('a line is longer than 64 MiB');
    for (const next of others) {
      yield partial;
      partial = next;
    }
  }
  if (partial !== '') yield partial;
}
