import type { Socket } from 'node:net';
import { buildConnector } from 'undici';

const SLAB_BYTES = 256 * 1024;

/** Connects sockets that write once for each turn of the event loop: a system call costs more than a small request. */
export function corkedConnector(options: buildConnector.BuildOptions): buildConnector.connector {
  const connect = buildConnector(options);
  return (target, callback) => {
    connect(target, (...result) => {
      if (result[1]) gatherWrites(result[1]);
      callback(...result);
    });
  };
}

/**
 * Copies a turn's writes side by side, where `cork` would keep and then gather two chunks for each request.
 * It never asks the writer to pause, because the pipelining depth already bounds what is unsent.
 */
function gatherWrites(socket: Socket): void {
  const write = socket.write.bind(socket);
  let slab = Buffer.alloc(0);
  let start = 0;
  let end = 0;

  function flush(): void {
    if (end > start && !socket.destroyed) write(slab.subarray(start, end));
    start = end;
  }

  function reserve(bytes: number): void {
    if (end + bytes > slab.length) {
      flush();
      // A new one, since the socket may still be sending from the old.
      slab = Buffer.allocUnsafe(Math.max(SLAB_BYTES, bytes));
      start = end = 0;
    }
    if (end === start) setImmediate(flush);
  }

  // undici writes a request's head as a latin1 string, and its body as it was given.
  socket.write = (chunk: Uint8Array | string): boolean => {
    reserve(chunk.length);
    if (typeof chunk === 'string') slab.write(chunk, end, 'latin1');
    else slab.set(chunk, end);
    end += chunk.length;
    return true;
  };
}
