import { StoreError } from '@paceline/engine';
import { Piscina } from 'piscina';
import { closedError, damagedError, DamageError, SALVAGE_HINT } from '../database.js';
import type { Connection, ConnectionOptions } from './connection.js';
import { FILE_LOST } from './file-watch.js';

export interface Call {
  readonly method: keyof Connection;
  readonly argument?: unknown;
}

interface Failure {
  readonly code?: string | undefined;
  readonly message: string;
}

export type Answer = { readonly value: unknown } | { readonly error: Failure };

/** Calls a `Connection` on a pool of one thread, which starts with the first call, and again after it has died. */
export class Thread {
  readonly #workerFile: string | URL;
  readonly #options: ConnectionOptions;
  #pool: Piscina<Call, Answer> | undefined;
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
    const stopped = (error: unknown): Answer => ({
      error: { message: `its thread stopped (${(error as Error).message})` },
    });
    const answer = await (this.#pool ??= this.#start()).run({ method, argument }).catch(stopped);
    if ('error' in answer) throw sqliteError(this.#options.file, answer.error);
    return answer.value as ReturnType<Connection[Method]>;
  }

  /** Lets the calls already made finish. */
  async close(): Promise<void> {
    const closed = (): Promise<void> | undefined => this.#pool?.destroy();
    await (this.#closing ??= Promise.resolve(this.#pool?.run({ method: 'close' })).then(closed, closed));
  }

  #start(): Piscina<Call, Answer> {
    const pool = new Piscina<Call, Answer>({
      filename: String(this.#workerFile),
      workerData: this.#options,
      maxThreads: 1,
      // Each call goes straight to the worker, which keeps their order. The pool's own queue would not.
      concurrentTasksPerWorker: Infinity,
      // With Atomics, the worker takes several calls at once, and answers none of them before it has run them all.
      atomics: 'disabled',
      recordTiming: false,
    });
    // The pool ends with its worker: if a replacement failed to start, the pool would leave calls waiting for ever.
    pool.once('workerDestroy', () => {
      this.#pool = undefined;
      this.deaths++;
      void pool.destroy();
    });
    // The death of an idle worker fails no call.
    return pool.on('error', () => undefined);
  }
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
