import { statusShownToHandler } from './status.js';
import type { FleetRecord } from './status.js';

/** Replaces the file in one step, so that a reader sees the old record or the new one, never a part. */
export async function writeStatusFile(path: string, record: FleetRecord): Promise<void> {
  // Loaded on first use, to keep the package light for those who want only its decisions.
  const { default: writeFileAtomic } = await import('write-file-atomic');
  const shown = { ...record, status: statusShownToHandler(record.status) };
  await writeFileAtomic(path, `${JSON.stringify(shown)}\n`);
}
