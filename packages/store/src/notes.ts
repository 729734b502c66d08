// What a store records about itself. Notes are no part of the planner's state, and a backup leaves them out.
import { select, type Reader } from './database.js';
import { NO_JOB, type NoteKind, type RecordRow } from './record-rows.js';

interface Notes extends Record<NoteKind, object> {
  readonly backup: { readonly atMs: number };
  readonly clock: { readonly nowMs: number };
  readonly hold: { readonly copy: string };
  readonly retirement: { readonly atMs: number; readonly backupFile: string };
}

export function noteRow<Kind extends NoteKind>(kind: Kind, note: Notes[Kind]): RecordRow {
  return [NO_JOB, kind, '', JSON.stringify(note)];
}

export async function readNote<Kind extends NoteKind>(reader: Reader, kind: Kind): Promise<Notes[Kind] | undefined> {
  const sql = `SELECT body FROM records WHERE job_id = ${NO_JOB} AND kind = $1`;
  const [row] = await select<[body: string]>(reader, { sql, params: [kind] });
  return row && (JSON.parse(row[0]) as Notes[Kind]);
}
