// Starts Debian's PostgreSQL on loopback, in a temporary folder, with its default durability.
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { afterAll, beforeAll } from 'vitest';
import { freePort } from './network.js';

export interface Postgres {
  /** Returns the URL of a new, empty database. */
  createDatabase(): Promise<string>;
  /** Freezes the server: connections stay open and nothing is answered. */
  pause(): void;
  resume(): void;
  /** Ends the server as a crash would, with no checkpoint. */
  stop(): Promise<void>;
  /** Starts it again, on the same port and data. */
  start(): Promise<void>;
  close(): Promise<void>;
}

const VERSIONS_DIR = '/usr/lib/postgresql';

const binDir = (existsSync(VERSIONS_DIR) ? readdirSync(VERSIONS_DIR) : [])
  .sort((a, b) => Number(b) - Number(a))
  .map((version) => join(VERSIONS_DIR, version, 'bin'))
  .find((dir) => existsSync(join(dir, 'initdb')));

/** For `describe.skipIf`. Never true in CI, where `startPostgres` fails instead. */
export const skipPostgres = binDir === undefined && process.env.CI !== 'true';

if (skipPostgres) console.warn('PostgreSQL is not installed (apt-get install postgresql), so its tests are skipped.');

export async function startPostgres(): Promise<Postgres> {
  if (binDir === undefined) throw new Error('PostgreSQL is not installed. Run: apt-get install postgresql');
  const dir = mkdtempSync(join(tmpdir(), 'paceline-postgres-'));
  // The server refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  if (user !== undefined) chownSync(dir, user.uid, user.gid);
  const options = { ...user, cwd: dir };

  const password = randomUUID();
  writeFileSync(join(dir, 'password'), password);
  const initArgs = '-D data -U paceline --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync'.split(' ');
  const init = spawn(join(binDir, 'initdb'), initArgs, { ...options, stdio: ['ignore', 'ignore', 'inherit'] });
  if ((await once(init, 'exit'))[0] !== 0) throw new Error('initdb failed.');

  // It stays out of the URLs, since `--store` refuses one with a password. Programs that a test starts inherit it.
  process.env.PGPASSWORD = password;
  const port = await freePort();
  const urlOf = (database: string) => `postgres://paceline@127.0.0.1:${port}/${database}`;
  let server: ChildProcess | undefined;
  let databases = 0;

  const signalAll = (signal: NodeJS.Signals) => {
    const pid = server?.pid;
    if (pid === undefined) return;
    process.kill(pid, signal);
    for (const child of childrenOf(pid)) {
      try {
        process.kill(child, signal);
      } catch {
        // It ended meanwhile.
      }
    }
  };
  const quit = () => {
    signalAll('SIGCONT');
    server?.kill('SIGQUIT');
  };

  async function start() {
    if (server !== undefined) return;
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', ''];
    const started = spawn(join(binDir!, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    let log = '';
    started.stderr.on('data', (chunk) => (log = (log + chunk).slice(-4000)));
    started.on('exit', () => (server = undefined));
    server = started;
    while (!log.includes('ready to accept connections')) {
      if (server === undefined) throw new Error(`PostgreSQL did not start:\n${log}`);
      await sleep(20);
    }
  }

  async function stop() {
    if (server === undefined) return;
    const exited = once(server, 'exit');
    quit();
    await exited;
  }

  process.once('exit', quit);
  await start();
  return {
    async createDatabase() {
      const name = `test_${++databases}`;
      await runSql(urlOf('postgres'), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    pause: () => signalAll('SIGSTOP'),
    resume: () => signalAll('SIGCONT'),
    stop,
    start,
    async close() {
      await stop();
      process.off('exit', quit);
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
function childrenOf(pid: number) {
  return (readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []).map(Number);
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
