// Real stores of both kinds, closed and removed after each test.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest';
import { runSql, usePostgresServer } from '@paceline/testkit/postgres';
import { temporaryDir } from '@paceline/testkit/temporary';
import { openStore } from '../src/index.js';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export function useSqlite() {
  let buildDir;
  beforeAll(() => {
    // Workers cannot load TypeScript. Under node_modules, the bundles find better-sqlite3.
    const cache = pathOf('../../../node_modules/.cache');
    mkdirSync(cache, { recursive: true });
    buildDir = mkdtempSync(join(cache, 'paceline-store-'));
    buildSync({
      entryPoints: [pathOf('../src/sqlite/worker.ts')],
      outfile: join(buildDir, 'worker.mjs'),
      bundle: true,
      platform: 'node',
      format: 'esm',
      packages: 'external',
    });
  });
  afterAll(() => rmSync(buildDir, { recursive: true }));
  return {
    name: 'SQLite',
    isSkipped: false,
    newLocation: async () => ({ dataDir: join(temporaryDir(), 'data'), workerFile: join(buildDir, 'worker.mjs') }),
  };
}

export function usePostgres() {
  const postgres = usePostgresServer();
  return {
    ...postgres,
    /** The lease is long, so that it cannot lapse on a busy machine. */
    newLocation: async () => ({ postgresUrl: await postgres.server().createDatabase(), leaseMs: 60_000 }),
  };
}

export async function open(location) {
  const store = await openStore(location);
  onTestFinished(() => store.close());
  return store;
}

export async function lead(location, writes = []) {
  const store = await open(location);
  const { leading } = await store.acquireLease('http://leader');
  if (!leading) throw new Error('Another store holds the lease.');
  if (writes.length > 0) await store.commit(writes);
  return store;
}

/** Runs SQL behind the store's back. */
export async function runIn({ postgresUrl, dataDir }, sql) {
  if (postgresUrl) await runSql(postgresUrl, `SET search_path = paceline; ${sql}`);
  else new Sqlite(join(dataDir, 'paceline.db')).exec(sql).close();
}

/** Everything that can be read from a store, for jobs 1 to 3. */
export async function contentsOf(store) {
  const lists = await Promise.all([1, 2, 3].map((jobId) => store.listTasks({ jobId, limit: 100_000 })));
  return { ...(await store.load()), lists };
}

/** Returns a function that lets time pass. */
export function holdTime() {
  let nowMs = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => nowMs);
  onTestFinished(() => clock.mockRestore());
  return (ms) => (nowMs += ms);
}

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error) => error,
  );
