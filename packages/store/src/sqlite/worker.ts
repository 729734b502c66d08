// The entry point of a SQLite thread: it answers calls to one connection, and opens it again after `close`.
import { workerData } from 'node:worker_threads';
import { Connection, type ConnectionOptions } from './connection.js';
import type { Answer, Call } from './thread.js';

let connection: Connection | undefined;

export default function answer({ method, argument }: Call): Answer {
  try {
    connection ??= new Connection(workerData as ConnectionOptions);
    const value = connection[method](argument as never);
    if (method === 'close') connection = undefined;
    return { value };
  } catch (error) {
    // A thrown error would lose its code on the way.
    const { code, message } = error as NodeJS.ErrnoException;
    return { error: { code, message } };
  }
}
