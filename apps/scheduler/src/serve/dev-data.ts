// The data directory of `paceline dev`.
import { mkdtempSync, rmSync } from 'node:fs';
import { readdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resetFrameworkWrites } from '@paceline/planner';
import { openStore } from '@paceline/store';
import { UserError } from '../errors.js';
import { SQLITE_WORKER_URL } from '../paths.js';

const MARK = 'made-by-paceline-dev';

export function temporaryDataDir(): string {
  const dir = mkdtempSync(join(tmpdir(), 'paceline-dev-'));
  process.once('exit', () => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** The tasks of an earlier run ended with its fake master, so they are marked lost and start again at once. */
export async function reuseDataDir(dataDir: string): Promise<string> {
  const files = await readdir(dataDir).catch((): string[] => []);
  // A real scheduler's jobs would run on this machine, and it would lose its framework.
  if (files.length > 0 && !files.includes(MARK)) {
    throw new UserError(
      `${dataDir} holds files that "paceline dev" did not make. Give --data-dir a new or empty directory.`,
    );
  }
  const store = await openStore({ dataDir, workerFile: SQLITE_WORKER_URL });
  try {
    await writeFile(join(dataDir, MARK), '');
    await store.acquireLease('');
    await store.commit(resetFrameworkWrites(await store.load(), Date.now()));
  } finally {
    await store.close();
  }
  return dataDir;
}
