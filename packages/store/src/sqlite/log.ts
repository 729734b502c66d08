import type Sqlite from 'better-sqlite3';
import type { LogRow } from '../log-rows.js';

export interface LogTable {
  /** An entry that is written again keeps its age. */
  put(row: LogRow): void;
  remove(id: number): void;
}

export function prepareLog(db: Sqlite.Database): LogTable {
  const putEntry = db.prepare(
    'INSERT INTO log VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET tags = excluded.tags, body = excluded.body',
  );
  const removeEntry = db.prepare('DELETE FROM log WHERE id = ?');
  const addTags = db.prepare('INSERT OR FAIL INTO log_tags SELECT value, ? FROM json_each(?)');
  const removeTags = db.prepare(
    'DELETE FROM log_tags WHERE id = @id AND tag IN (SELECT value FROM log, json_each(tags) WHERE log.id = @id)',
  );
  return {
    put(row) {
      const [id, , tags] = row;
      removeTags.run({ id });
      putEntry.run(row);
      addTags.run(id, tags);
    },
    remove(id) {
      removeTags.run({ id });
      removeEntry.run(id);
    },
  };
}
