// The entry point of a SQLite thread: it answers calls to one connection.
import { workerData } from 'node:worker_threads';
import { Connection, type ConnectionOptions } from './connection.js';
import type { Answer, Call } from './thread.js';

let connection: Connection | undefined;

export default function answer({ method, argument }: Call): Answer {
  try {
    connection ??= new Connection(workerData as ConnectionOptions);
    return { value: connection[method](argument as never) };
  } catch (error) {
    // A thrown error would lose its code on the way.
    const { code, message } = error as NodeJS.ErrnoException;
    return { error: { code, message } };
  }
}
