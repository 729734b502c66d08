// The data directory of `paceline dev`. On a real scheduler's, it would run the jobs on this machine and replace the
// framework id. A real scheduler on this one would run experiments on the cluster. So each refuses the other's.
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resetFrameworkWrites, type HostRecord, type StoredState } from '@paceline/planner';
import { openStore } from '@paceline/store';
import { UserError } from './errors.js';
import { SQLITE_WORKER_URL } from '../paths.js';

const MARK = 'made-by-paceline-dev';
/** What the fake master calls the three agents of `dev`. */
const DEV_HOSTNAME = process.platform === 'linux' ? /^127\.0\.0\.[1-3]$/ : /^agent-[1-3]\.localhost$/;

export function temporaryDataDir(): string {
  const dir = mkdtempSync(join(tmpdir(), 'paceline-dev-'));
  process.once('exit', () => rmSync(dir, { recursive: true, force: true }));
  writeFileSync(join(dir, MARK), '');
  return dir;
}

/** The tasks of an earlier run ended with its fake master, so they are marked lost and start again at once. Gives its volumes. */
export async function reuseDataDir(dataDir: string): Promise<StoredState['volumes']> {
  const files = await readdir(dataDir).catch((): string[] => []);
  const remedy = 'Give --data-dir a new or empty directory.';
  if (files.length > 0 && !files.includes(MARK)) {
    throw new UserError(`${dataDir} holds files that "paceline dev" did not make. ${remedy}`);
  }
  const store = await openStore({ dataDir, workerFile: SQLITE_WORKER_URL });
  try {
    const stored = await store.load();
    if (stored.hosts.some(isRealHost)) throw new UserError(`"paceline serve" has used ${dataDir}. ${remedy}`);
    writeFileSync(join(dataDir, MARK), '');
    await store.acquireLease('');
    await store.commit(resetFrameworkWrites(stored, Date.now()));
    return stored.volumes;
  } finally {
    await store.close();
  }
}

/** For whatever would put a real cluster's state into the directory. */
export async function refuseDevDataDir(dataDir: string): Promise<void> {
  if (!existsSync(join(dataDir, MARK))) return;
  const store = await openStore({ dataDir, workerFile: SQLITE_WORKER_URL, mustExist: true });
  const { hosts } = await store.load().finally(() => store.close());
  if (!hosts.some(isRealHost)) {
    throw new UserError(`${dataDir} belongs to "paceline dev". Give --data-dir another directory.`);
  }
  rmSync(join(dataDir, MARK));
}

/** The mark alone proves little: a store can be copied in beside it, and release 0.1.0 let `serve` ignore it. */
function isRealHost({ hostname, attributes }: HostRecord): boolean {
  return !DEV_HOSTNAME.test(hostname) || attributes.rack === undefined;
}
