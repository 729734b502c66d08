// The part of a migration that SQL cannot do. It is the same for both databases and for a backup.
import { upgradeSpec } from '@paceline/jobspec';
import type { VersionRecord } from '@paceline/planner';
import type { Reader } from './database.js';
import { recordPages } from './load.js';
import type { RecordRow } from './record-rows.js';

/** Format 2 gave some keys of a spec new meanings. The result builds the task that the record built in `format`. */
export function upgradeVersion(record: VersionRecord, format: number): VersionRecord {
  return format === 1 ? { ...record, spec: upgradeSpec(record.spec) } : record;
}

/** The stored versions that must be rewritten, with their new bodies, a page at a time. */
export async function* upgradedVersionRows(reader: Reader, format: number): AsyncGenerator<RecordRow[]> {
  for await (const rows of recordPages(reader, "kind = 'version'")) {
    yield rows.flatMap(([jobId, , key, body]): RecordRow[] => {
      const upgraded = JSON.stringify(upgradeVersion(JSON.parse(body) as VersionRecord, format));
      return upgraded === body ? [] : [[jobId, 'version', key, upgraded]];
    });
  }
}
