// The entry point of a SQLite thread: it answers calls to one connection, in order.
import { parentPort, workerData } from 'node:worker_threads';
import { Connection, type ConnectionOptions } from './connection.js';
import type { Answer, Call } from './thread.js';

const port = parentPort;
if (port === null) throw new Error('This module runs only as a worker thread.');

let connection: Connection | undefined;

port.on('message', ({ method, argument }: Call) => {
  let answer: Answer;
  try {
    connection ??= new Connection(workerData as ConnectionOptions);
    answer = { value: connection[method](argument as never) };
  } catch (error) {
    // A cloned error would lose its code.
    const { code, message } = error as NodeJS.ErrnoException;
    answer = { error: { code, message } };
  }
  port.postMessage(answer);
  if (method === 'close') port.close();
});
