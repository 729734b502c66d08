import { closeSync, openSync, writeSync } from 'node:fs';
import Sqlite from 'better-sqlite3';

/** Fills one leaf page of a table with zeros. `share` picks it: 0 is the first, and 0.5 the middle one. */
export function zeroPage(file: string, table: string, share = 0) {
  const db = new Sqlite(file, { readonly: true });
  const sql = `SELECT pgoffset, pgsize, ncell FROM dbstat WHERE name = ? AND pagetype = 'leaf' ORDER BY path`;
  const pages = db.prepare(sql).all(table) as { pgoffset: number; pgsize: number; ncell: number }[];
  db.close();
  const { pgoffset, pgsize, ncell } = pages[Math.floor(pages.length * share)];
  const fd = openSync(file, 'r+');
  writeSync(fd, Buffer.alloc(pgsize), 0, pgsize, pgoffset);
  closeSync(fd);
  return { lostRows: ncell };
}
