// A PostgreSQL server for tests, which they can freeze, crash and restart.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPostgres, PostgresServer } from '@paceline/loopback/postgres';
import pg from 'pg';
import { afterAll, beforeAll } from 'vitest';

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** For `describe.skipIf`. Never true in CI, where `startPostgres` fails instead. */
export const skipPostgres = findPostgres() === undefined && process.env.CI !== 'true';

if (skipPostgres) console.warn('PostgreSQL is not installed (apt-get install postgresql), so its tests are skipped.');

export async function startPostgres() {
  const dir = mkdtempSync(join(tmpdir(), 'paceline-postgres-'));
  const server = new PostgresServer(dir);
  await server.init('--no-sync');
  await server.start();
  // It stays out of the URLs, since `--store` refuses one with a password. Programs that a test starts inherit it.
  process.env.PGPASSWORD = server.password;
  const urlOf = (database: string) => `postgres://paceline@127.0.0.1:${server.port}/${database}`;
  let databases = 0;

  const resume = () => signalAll(server.pid, 'SIGCONT');
  const stop = () => {
    resume();
    return server.stop();
  };
  return {
    /** Returns the URL of a new, empty database. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await runSql(urlOf('postgres'), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** Freezes the server: connections stay open and nothing is answered. */
    pause: () => signalAll(server.pid, 'SIGSTOP'),
    resume,
    stop,
    start: () => server.start(),
    async close() {
      await stop();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** Runs one statement on a connection of its own, and returns its rows. */
export async function runSql(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

/** Each of the server's processes leads its own group, so no one signal reaches them all. */
function signalAll(pid: number | undefined, signal: NodeJS.Signals) {
  if (pid === undefined) return;
  process.kill(pid, signal);
  for (const child of readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []) {
    try {
      process.kill(Number(child), signal);
    } catch {
      // It ended meanwhile.
    }
  }
}

/** One server for all the tests of the calling file. */
export function usePostgresServer() {
  let server: Postgres | undefined;
  beforeAll(async () => {
    if (!skipPostgres) server = await startPostgres();
  });
  afterAll(() => server?.close());
  return { name: 'PostgreSQL', isSkipped: skipPostgres, server: () => server! };
}
