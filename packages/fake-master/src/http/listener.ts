import { once } from 'node:events';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { messageOf } from '@paceline/mesos/errors';
import { FakeMasterError } from '../errors.js';
import { Connection } from './connection.js';
import type { Handler } from './mesos-api.js';
import { HeadParser, type RequestHead } from './request-head.js';

const BACKLOG = 4096;

export interface Listener {
  readonly port: number;
  close(): Promise<void>;
}

/** `handlerFor` is asked once for each distinct request head. */
export async function listen(
  host: string,
  port: number,
  handlerFor: (head: RequestHead) => Handler,
): Promise<Listener> {
  const parser = new HeadParser();
  const handlers = new WeakMap<RequestHead, Handler>();
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
    sockets.add(socket.once('close', () => sockets.delete(socket)));
    const connection: Connection = new Connection(socket, parser, ({ head, body }) => {
      let handler = handlers.get(head);
      if (!handler) handlers.set(head, (handler = handlerFor(head)));
      handler(body, connection);
    });
  });
  await bind(server, host, port);
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

async function bind(server: Server, host: string, port: number): Promise<void> {
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), 'listening');
  } catch (cause) {
    const message = `Cannot listen on ${host}:${port} (${messageOf(cause)}). Choose another address, or port 0 for any free one.`;
    throw new FakeMasterError('cannot-listen', message, { cause });
  }
}
