// The socket of the API. It opens before the engine starts, which must know where standbys should send clients.
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer, Server as TlsServer } from 'node:https';
import { isIPv6, type AddressInfo, type Socket } from 'node:net';
import { hostname } from 'node:os';
import { LIMITS } from './api/limits.js';
import { UserError } from '../common/errors.js';
import type { ApiSecrets } from './settings/secrets.js';
import type { Settings } from './settings/table.js';

/** Longer than the usual load balancer's, so that it is never we who close a connection as it is reused. */
const KEEP_ALIVE_MS = 72_000;
/** How often Node looks for requests that are late. Its default would double their time. */
const LATE_CHECK_MS = 500;
const LAST_ANSWERS_MS = 1000;
const LISTEN_FAULTS = new Map([
  ['EADDRINUSE', 'the port is in use. Stop what uses it, or choose another with --listen.'],
  ['EACCES', 'this user may not open that port. Choose one above 1023 with --listen.'],
  ['EADDRNOTAVAIL', 'this machine has no such address. Correct --listen.'],
  ['ENOTFOUND', 'the name is unknown. Correct --listen.'],
]);

export class Listener {
  /** Where it listens. */
  readonly url: string;
  /** Where others reach it. */
  readonly advertisedUrl: string;
  readonly address: AddressInfo;
  readonly #server: Server;
  /** `closeAllConnections` would miss those that have not finished a TLS handshake. */
  readonly #sockets = new Set<Socket>();
  /** Requests that came while the scheduler was starting. */
  readonly #held: Parameters<RequestListener>[] = [];
  readonly #hold: RequestListener = (...early) => void this.#held.push(early);

  static async open(settings: Settings, secrets: ApiSecrets): Promise<Listener> {
    const options = {
      requestTimeout: LIMITS.requestMs,
      connectionsCheckingInterval: LATE_CHECK_MS,
      keepAliveTimeout: KEEP_ALIVE_MS,
    };
    const server = secrets.tls
      ? createTlsServer({ ...options, handshakeTimeout: LIMITS.requestMs, ...secrets.tls })
      : createServer(options);
    server.maxConnections = LIMITS.connections;
    const { host, port } = settings.listen;
    await once(server.listen(port, host), 'listening').catch((error: unknown) => {
      const { code = '', message } = error as NodeJS.ErrnoException;
      throw new UserError(`Cannot listen on ${authority(host, port)}: ${LISTEN_FAULTS.get(code) ?? message}`);
    });
    return new Listener(server, settings, secrets);
  }

  private constructor(server: Server, settings: Settings, secrets: ApiSecrets) {
    this.address = server.address() as AddressInfo;
    const { address, port } = this.address;
    const urlOf = (host: string): string => `${secrets.tls ? 'https' : 'http'}://${authority(host, port)}`;
    const isEveryAddress = address === '0.0.0.0' || address === '::';
    this.url = urlOf(settings.listen.host);
    this.advertisedUrl = settings.advertiseUrl ?? (isEveryAddress ? urlOf(hostname()) : this.url);
    this.#server = server.on('request', this.#hold);
    server.on('connection', (socket) => this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket))));
  }

  serve(handler: RequestListener): void {
    this.#server.off('request', this.#hold).on('request', handler);
    for (const early of this.#held.splice(0)) handler(...early);
  }

  configure(secrets: ApiSecrets): void {
    if (secrets.tls && this.#server instanceof TlsServer) this.#server.setSecureContext(secrets.tls);
  }

  async close(): Promise<void> {
    const cutOff = setTimeout(() => this.#sockets.forEach((socket) => socket.destroy()), LAST_ANSWERS_MS);
    await once(this.#server.close(), 'close');
    clearTimeout(cutOff);
  }
}

function authority(host: string, port: number): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}
