import { connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { listenOnLoopback } from './network.js';

/** A way to a server on loopback that a test can cut. Its `url` is the server's, with another port. */
export async function startRelay(serverUrl: string) {
  const url = new URL(serverUrl);
  const port = Number(url.port);
  const upstreams = new Map<Socket, Socket>();
  let isCut = false;
  const relay = createServer((client) => {
    const upstream = isCut ? undefined : connect(port, '127.0.0.1');
    client.on('error', () => {}).on('close', () => upstream?.destroy());
    if (!upstream) return void client.destroy();
    upstreams.set(client, upstream);
    upstream.on('error', () => {}).on('close', () => isCut || client.destroy());
    client.pipe(upstream).pipe(client, { end: false });
  });
  const mend = () => {
    for (const client of upstreams.keys()) client.destroy();
    upstreams.clear();
    isCut = false;
  };
  onTestFinished(() => {
    mend();
    relay.close();
  });
  url.port = new URL(await listenOnLoopback(relay)).port;
  return {
    url: url.href,
    /** The server sees every connection end, while the clients only get no answer. New connections are refused. */
    cut() {
      isCut = true;
      for (const upstream of upstreams.values()) upstream.destroy();
    },
    /** The clients learn that their connections have ended, and may connect again. */
    mend,
  };
}
