import { Worker } from 'node:worker_threads';
import { StoreError } from '@paceline/engine';
import { closedError, DamageError, SALVAGE_HINT } from '../database.js';
import type { Connection, ConnectionOptions } from './connection.js';
import { FILE_LOST } from './file-watch.js';

export interface Call {
  readonly method: keyof Connection;
  readonly argument: unknown;
}

interface Failure {
  readonly code?: string | undefined;
  readonly message: string;
}

export type Answer = { readonly value: unknown } | { readonly error: Failure };

/** Calls a `Connection` on a worker, which starts with the first call, and again with the first after its death. */
export class Thread {
  readonly #workerFile: string | URL;
  readonly #options: ConnectionOptions;
  readonly #waiting: ((answer: Answer) => void)[] = [];
  #worker: Worker | undefined;
  #closing: Promise<void> | undefined;
  /** A transaction does not outlive its worker, so whoever holds one across calls watches this. */
  deaths = 0;

  constructor(workerFile: string | URL, options: ConnectionOptions) {
    this.#workerFile = workerFile;
    this.#options = options;
  }

  async call<Method extends keyof Connection>(
    method: Method,
    ...[argument]: Parameters<Connection[Method]>
  ): Promise<ReturnType<Connection[Method]>> {
    if (this.#closing !== undefined) throw closedError();
    const worker = (this.#worker ??= this.#start());
    worker.postMessage({ method, argument } satisfies Call);
    worker.ref();
    const answer = await new Promise<Answer>((resolve) => this.#waiting.push(resolve));
    if ('error' in answer) throw sqliteError(this.#options.file, answer.error);
    return answer.value as ReturnType<Connection[Method]>;
  }

  /** Lets the calls already made finish. */
  close(): Promise<void> {
    const worker = this.#worker;
    this.#closing ??= new Promise((resolve) => {
      if (worker === undefined) {
        resolve();
        return;
      }
      worker.once('exit', () => resolve()).ref();
      worker.postMessage({ method: 'close', argument: undefined } satisfies Call);
    });
    return this.#closing;
  }

  #start(): Worker {
    const worker = new Worker(this.#workerFile, { workerData: this.#options });
    let cause = 'it exited';
    worker.on('message', (answer: Answer) => {
      this.#waiting.shift()?.(answer);
      if (this.#waiting.length === 0 && this.#closing === undefined) worker.unref();
    });
    worker.on('error', (error: Error) => (cause = error.message));
    worker.on('exit', () => {
      this.#worker = undefined;
      this.deaths++;
      for (const answer of this.#waiting.splice(0)) answer({ error: { message: `its thread stopped (${cause})` } });
    });
    return worker;
  }
}

export function damagedError(file: string, how: string, hint = ''): DamageError {
  return new DamageError(`${file} is damaged: ${how}. Restore a backup into a new data directory. ${hint}`.trimEnd());
}

export function sqliteError(file: string, { code = '', message }: Failure): StoreError {
  if (code === FILE_LOST) {
    const remedy = 'Start the scheduler again once the data directory is whole, or restore a backup into a new one.';
    return new DamageError(`${message}, so no change can be stored. ${remedy}`);
  }
  if (code.startsWith('SQLITE_CORRUPT')) return damagedError(file, message, SALVAGE_HINT);
  if (code === 'SQLITE_NOTADB' || message.startsWith('no such table')) return damagedError(file, message);
  if (/^SQLITE_(CONSTRAINT|MISMATCH|TOOBIG)/.test(code)) {
    return new StoreError('bad-store', `${file} refused a write: ${message}.`);
  }
  const remedy = /^SQLITE_(FULL|IOERR)/.test(code) ? ' Check that its disk works and has free space.' : '';
  return new StoreError('unavailable', `Cannot use ${file}: ${message}.${remedy}`);
}
