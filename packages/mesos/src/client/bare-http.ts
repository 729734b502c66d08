// For the requests that are too many for a general HTTP client: undici only connects, and they are written by hand.
import type { Socket } from 'node:net';
import type { Connector } from './connector.js';

/** A POST up to its `content-length`. `headers` has names and values in turn. */
export function requestStart(url: URL, headers: readonly string[]): string {
  const lines = ['host', url.host, ...headers].map((text, at) => (at % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  return `POST ${url.pathname} HTTP/1.1\r\n${lines.join('')}`;
}

export function openSocket(
  connector: Connector,
  { host, hostname, protocol, port }: URL,
  onOpen: (socket: Socket) => void,
  onError: (error: Error) => void,
): void {
  connector({ host, hostname: hostname.replace(/^\[(.*)\]$/, '$1'), protocol, port }, (error, socket) => {
    if (error) onError(error);
    else onOpen(socket);
  });
}
