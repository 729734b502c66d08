import { execFile, execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from './port.js';

const DEBIAN_VERSIONS_DIR = '/usr/lib/postgresql';
const INIT_ARGS = '-D data -U paceline --pwfile password -A scram-sha-256 -E UTF8 --no-locale'.split(' ');
const KEPT_LOG_CHARS = 4000;

/** The folder of PostgreSQL's programs: on the PATH, or else Debian's newest. */
export function findPostgres(): string | undefined {
  const versions = existsSync(DEBIAN_VERSIONS_DIR) ? readdirSync(DEBIAN_VERSIONS_DIR) : [];
  return [
    ...(process.env.PATH ?? '').split(delimiter).filter((dir) => dir !== ''),
    ...versions.sort((a, b) => Number(b) - Number(a)).map((version) => join(DEBIAN_VERSIONS_DIR, version, 'bin')),
  ].find((dir) => existsSync(join(dir, 'initdb')) && existsSync(join(dir, 'postgres')));
}

/** A server on loopback for the user `paceline`, with the default durability: every commit is flushed. */
export class PostgresServer {
  readonly password = randomUUID();
  port = 0;
  readonly #binDir: string;
  readonly #options: { cwd: string; uid?: number; gid?: number };
  #process: ChildProcess | undefined;

  /** `dir` is an empty folder, which the caller removes after `stop`. */
  constructor(dir: string) {
    const binDir = findPostgres();
    if (binDir === undefined) {
      throw new Error('This needs PostgreSQL. Install it (apt-get install postgresql), or put initdb on the PATH.');
    }
    this.#binDir = binDir;
    // The server refuses to run as root.
    const idOf = (flag: string): number => Number(execFileSync('id', [flag, 'postgres'], { encoding: 'utf8' }));
    const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
    this.#options = { ...user, cwd: dir };
    writeFileSync(join(dir, 'password'), this.password);
    if (user) for (const path of [dir, join(dir, 'password')]) chownSync(path, user.uid, user.gid);
  }

  /** Undefined while it is stopped. */
  get pid(): number | undefined {
    return this.#process?.pid;
  }

  /** Creates the data and picks the port. `args` are further options of `initdb`. */
  async init(...args: string[]): Promise<void> {
    await promisify(execFile)(join(this.#binDir, 'initdb'), [...INIT_ARGS, ...args], this.#options);
    this.port = await freePort();
  }

  /** Resolves when it accepts connections. `onEarlyEnd` is told if it ends without `stop`. */
  async start(onEarlyEnd?: (error: Error) => void): Promise<void> {
    if (this.#process) return;
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(this.port), '-k', ''];
    const server = spawn(join(this.#binDir, 'postgres'), args, {
      ...this.#options,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.#process = server;
    process.once('exit', this.#quit);
    await new Promise<void>((resolve, reject) => {
      let log = '';
      server.stderr.setEncoding('utf8').on('data', (text: string) => {
        log = (log + text).slice(-KEPT_LOG_CHARS);
        if (log.includes('ready to accept connections')) resolve();
      });
      server.on('error', reject).on('close', () => {
        this.#process = undefined;
        process.off('exit', this.#quit);
        const error = new Error(`PostgreSQL ended early. Its last lines:\n${log}`);
        reject(error);
        if (!server.killed) onEarlyEnd?.(error);
      });
    });
  }

  /** Ends it as a crash would, with no checkpoint. `start` brings it back, on the same port and data. */
  async stop(): Promise<void> {
    if (!this.#process) return;
    const closed = once(this.#process, 'close');
    this.#quit();
    await closed;
  }

  /** The server passes SIGQUIT on to its backends. SIGCONT wakes one that was frozen. */
  readonly #quit = (): void => {
    this.#process?.kill('SIGQUIT');
    this.#process?.kill('SIGCONT');
  };
}
