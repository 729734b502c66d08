// Where the `records` table keeps each kind of record.
import { createHash } from 'node:crypto';
import { RECORD_KINDS, type RecordKind, type RecordWrite } from '@paceline/planner';

/** The kinds that are the store's own. */
export const NOTE_KINDS = ['backup', 'clock', 'hold', 'retirement'] as const;
export type NoteKind = (typeof NOTE_KINDS)[number];

export const NO_JOB = -1;

/** A null body removes the record. */
export type RecordRow = [jobId: number, kind: RecordKind | NoteKind, key: string, body: string | null];

export const isRecordKind = (kind: string): kind is RecordKind => Object.hasOwn(RECORD_KINDS, kind);

/** One row for each record, from the last write to it. */
export function toRecordRows(writes: readonly RecordWrite[]): RecordRow[] {
  const latest = new Map<string, RecordRow>();
  for (const write of writes) {
    const record = 'record' in write ? write.record : undefined;
    const kind = record ? write.type : (/^remove-(.+)/.exec(write.type)?.[1] ?? '');
    if (!isRecordKind(kind)) throw new Error(`a write of the type "${write.type}" cannot be stored`);
    const fields: Partial<Record<string, unknown>> = { ...(record ?? write) };
    const key = RECORD_KINDS[kind].key.map((field) => keyPart(kind, field, fields[field]));
    const place = [RECORD_KINDS[kind].diesWithJob ? Number(key.shift()) : NO_JOB, kind, key.join(' ')] as const;
    latest.set(place.join(' '), [...place, record ? JSON.stringify(record) : null]);
  }
  return [...latest.values()];
}

/** Text is hashed, since it may be too long for an index: an agent chooses its own hostname. */
function keyPart(kind: RecordKind, field: string, value: unknown): string | number {
  if (typeof value === 'number') return value;
  if (typeof value !== 'string') throw new Error(`a write of a ${kind} record has no ${field}`);
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url');
}
