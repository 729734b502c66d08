// A PostgreSQL server of the benchmark's own, on loopback, with the default durability: every commit is flushed.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { chown, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { BenchError } from '../errors.js';
import { Child } from './child.js';
import type { Scope } from './scope.js';

const DEBIAN_VERSIONS_DIR = '/usr/lib/postgresql';
const INIT_ARGS = '-D data -U paceline --pwfile password -A scram-sha-256 -E UTF8 --no-locale'.split(' ');

export interface Postgres {
  readonly url: string;
  readonly pid: number;
}

export function findPostgres(): string | undefined {
  const versions = existsSync(DEBIAN_VERSIONS_DIR) ? readdirSync(DEBIAN_VERSIONS_DIR) : [];
  return [
    ...(process.env.PATH ?? '').split(delimiter).filter((dir) => dir !== ''),
    ...versions.sort((a, b) => Number(b) - Number(a)).map((version) => join(DEBIAN_VERSIONS_DIR, version, 'bin')),
  ].find((dir) => existsSync(join(dir, 'initdb')) && existsSync(join(dir, 'postgres')));
}

export async function startPostgres(scope: Scope): Promise<Postgres> {
  const binDir = findPostgres();
  if (binDir === undefined) {
    throw new BenchError('This needs PostgreSQL. Install it (apt-get install postgresql), or put initdb on the PATH.');
  }
  const cwd = await scope.makeTempDir();
  // The server refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: await idOfPostgres('-u'), gid: await idOfPostgres('-g') } : undefined;
  const password = randomUUID();
  await writeFile(join(cwd, 'password'), password);
  if (user) for (const path of [cwd, join(cwd, 'password')]) await chown(path, user.uid, user.gid);
  await execa(join(binDir, 'initdb'), INIT_ARGS, { ...user, cwd });

  const port = await freePort();
  let isReady = false;
  const server = new Child(scope, join(binDir, 'postgres'), ['-D', 'data', '-h', '127.0.0.1', '-p', port, '-k', ''], {
    ...user,
    cwd,
    name: 'PostgreSQL',
    // The server ends its backends, which lead groups of their own, and skips the last checkpoint.
    stopSignal: 'SIGQUIT',
    onLine: (line) => (isReady ||= line.includes('ready to accept connections')),
  });
  await scope.until('PostgreSQL to start', () => isReady);
  return { url: `postgres://paceline:${password}@127.0.0.1:${port}/postgres`, pid: server.pid };
}

async function idOfPostgres(flag: '-u' | '-g'): Promise<number> {
  return Number((await execa('id', [flag, 'postgres'])).stdout);
}

async function freePort(): Promise<string> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return String(port);
}
