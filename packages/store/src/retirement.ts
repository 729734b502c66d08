// A store that was moved is retired, so that nothing mistakes the copy left behind for the one in use.
import { StoreError } from '@paceline/engine';
import { emptyBatch } from './batch.js';
import type { Database } from './database.js';
import { noteRow, readNote } from './notes.js';

export function retire(database: Database, backupFile: string): Promise<void> {
  return database.write({ ...emptyBatch(), records: [noteRow('retirement', { atMs: Date.now(), backupFile })] });
}

export async function refuseIfRetired(database: Database): Promise<void> {
  const note = await readNote(database, 'retirement');
  if (note === undefined) return;
  throw new StoreError(
    'bad-store',
    `${database.place} was retired at ${new Date(note.atMs).toISOString()} by "paceline backup --retire", ` +
      `which saved it as ${note.backupFile}. Name the store that it was moved to, with PACELINE_STORE or --data-dir. ` +
      'If the move was given up, restore that file into a new store. ' +
      'If the file is lost, "paceline backup --retire" writes it again.',
  );
}
