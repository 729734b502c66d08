import type { Socket } from 'node:net';
import zookeeper from 'node-zookeeper-client';
import { Watchdog } from '../client/watchdog.js';
import type { ZooKeeperAddress } from './address.js';

/** ZooKeeper's own default limit is 1 MiB. */
const MAX_PACKET_BYTES = 4 * 1024 * 1024;

export interface SessionListener {
  /** The children may have changed: read them again. */
  readonly onStale: () => void;
  /** The session is of no more use. */
  readonly onLost: (reason: string) => void;
}

/** The private part of the library that has to be reached to stop it, and to guard its reading. */
interface ConnectionManager {
  socket?: Socket;
  connectTimeoutHandler?: NodeJS.Timeout;
  pendingBuffer?: Buffer | null;
  onSocketData(chunk: Buffer): void;
  findNextServer(callback: (server: unknown) => void): void;
}

/** One ZooKeeper session that watches one path. */
export class ZooKeeperSession {
  readonly #path: string;
  readonly #client: zookeeper.Client;
  readonly #manager: ConnectionManager;
  readonly #watchdog: Watchdog;
  readonly #probeTimer: NodeJS.Timeout;
  readonly #onStale: () => void;
  #isClosed = false;

  constructor({ servers, path, digest }: ZooKeeperAddress, timeoutMs: number, { onStale, onLost }: SessionListener) {
    this.#path = path;
    this.#onStale = () => {
      if (!this.#isClosed) onStale();
    };
    this.#client = zookeeper.createClient(servers, { sessionTimeout: timeoutMs, retries: 0 });
    this.#manager = (this.#client as unknown as { connectionManager: ConnectionManager }).connectionManager;
    // The library's close() lets a connection attempt that is under way go ahead, and then retry for ever.
    const findNextServer = this.#manager.findNextServer.bind(this.#manager);
    this.#manager.findNextServer = (connect) => {
      if (this.#isClosed) return;
      findNextServer((server) => {
        if (!this.#isClosed) connect(server);
      });
    };
    // The library buffers a packet of any length, and throws from the socket's callback at one that it cannot read.
    const onSocketData = this.#manager.onSocketData.bind(this.#manager);
    this.#manager.onSocketData = (chunk) => {
      try {
        if ((this.#manager.pendingBuffer?.length ?? 0) > MAX_PACKET_BYTES) onLost('its answer is too large');
        else onSocketData(chunk);
      } catch {
        onLost("its answer is not ZooKeeper's");
      }
    };
    // The library sends pings but never misses their answers, so a dead server would hide every change.
    this.#watchdog = new Watchdog(timeoutMs, () => onLost(`no answer for ${timeoutMs / 1000} s`));
    this.#probeTimer = setInterval(() => this.#probe(), timeoutMs / 3);

    if (digest !== undefined) this.#client.addAuthInfo('digest', Buffer.from(digest));
    this.#client.on('connected', this.#onStale);
    this.#client.on('expired', () => onLost('the session expired'));
    this.#client.on('authenticationFailed', () => onLost('authentication failed'));
    this.#client.connect();
  }

  /** The path's children, with a watch for their next change. None while the path does not exist. */
  async watchChildren(): Promise<string[]> {
    for (;;) {
      const children = await this.#request<string[]>((done) =>
        this.#client.getChildren(this.#path, this.#onStale, done),
      );
      if (children) return children;
      const stat = await this.#request<zookeeper.Stat>((done) => this.#client.exists(this.#path, this.#onStale, done));
      if (!stat) return [];
    }
  }

  readChild(name: string): Promise<Buffer | undefined> {
    return this.#request((done) => this.#client.getData(`${this.#path}/${name}`, done));
  }

  /** The session holds no znodes, so it is simply left to expire. */
  close(): void {
    this.#isClosed = true;
    this.#watchdog.stop();
    clearInterval(this.#probeTimer);
    clearTimeout(this.#manager.connectTimeoutHandler);
    this.#manager.socket?.destroy();
  }

  #probe(): void {
    if (this.#client.getState() !== zookeeper.State.SYNC_CONNECTED) return;
    this.#request((done) => this.#client.exists(this.#path, done)).catch(() => undefined);
  }

  /** Undefined if the znode does not exist. */
  #request<Result>(
    send: (done: (error: Error | zookeeper.Exception | null, result: Result) => void) => void,
  ): Promise<Result | undefined> {
    return new Promise((resolve, reject) => {
      send((error, result) => {
        if (error && !('getCode' in error && error.getCode() === zookeeper.Exception.NO_NODE)) {
          reject(new Error('getName' in error ? error.getName() : error.message));
          return;
        }
        this.#watchdog.feed();
        resolve(error ? undefined : result);
      });
    });
  }
}
