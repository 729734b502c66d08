// The part of a migration that SQL cannot do. It is the same for both databases and for a backup.
import { upgradeSpec } from '@paceline/jobspec';
import type { VersionRecord } from '@paceline/planner';
import { select, type Reader } from './database.js';

export type VersionRow = [jobId: number, key: string, body: string];

const PAGE_RECORDS = 200;

/** Format 2 gave some keys of a spec new meanings. The result builds the task that the record built in `format`. */
export function upgradeVersion(record: VersionRecord, format: number): VersionRecord {
  return format === 1 ? { ...record, spec: upgradeSpec(record.spec) } : record;
}

/** The stored versions that must be rewritten, with their new bodies, a page at a time. */
export async function* upgradedVersionRows(reader: Reader, format: number): AsyncGenerator<VersionRow[]> {
  const sql = `SELECT job_id, key, body FROM records WHERE (job_id, kind, key) > ($1, 'version', $2) AND kind = 'version'
               ORDER BY job_id, kind, key LIMIT ${PAGE_RECORDS}`;
  for (let params = [Number.MIN_SAFE_INTEGER, '']; ;) {
    const rows = await select<VersionRow>(reader, { sql, params });
    const last = rows.at(-1);
    if (last === undefined) return;
    yield rows.flatMap(([jobId, key, body]): VersionRow[] => {
      const upgraded = JSON.stringify(upgradeVersion(JSON.parse(body) as VersionRecord, format));
      return upgraded === body ? [] : [[jobId, key, upgraded]];
    });
    params = last.slice(0, 2);
  }
}
