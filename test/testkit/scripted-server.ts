// The parts of a master whose every answer a test writes itself.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { encode } from '@paceline/mesos-kit/wire';
import { onTestFinished } from 'vitest';

/** An event as it stands in a master's stream. */
export function record(event) {
  const bytes = encode('scheduler.Event', event);
  return Buffer.concat([Buffer.from(`${bytes.length}\n`), bytes]);
}

export const subscribed = (heartbeat_interval_seconds = 15) =>
  record({ type: 'SUBSCRIBED', subscribed: { framework_id: { value: 'framework' }, heartbeat_interval_seconds } });

/** A loopback server that lasts for one test, and hands each whole request to `handle`. */
export async function serve(handle, tls = undefined) {
  const requests = [];
  const listener = (request, response) => {
    buffer(request).then(
      (body) => {
        const seen = { path: request.url, headers: request.headers, socket: request.socket, body, response };
        requests.push(seen);
        handle(seen);
      },
      () => response.destroy(),
    );
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { port, url: `${tls ? 'https' : 'http'}://127.0.0.1:${port}`, requests, stop };
}
