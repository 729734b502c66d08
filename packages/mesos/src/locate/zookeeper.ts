import { MesosError, messageOf, throwUncaught } from '../errors.js';
import type { ZooKeeperAddress } from './address.js';
import type { MasterLocator } from './locator.js';
import { contendingZnodes, masterOfZnode, type RegisteredMaster } from './znodes.js';
import { ZooKeeperSession } from './zookeeper-session.js';

const RETRY_MS = 500;

/** Follows the masters' election. While ZooKeeper is away, the last leader seen remains the best guess. */
export class ZooKeeperLocator implements MasterLocator {
  readonly #address: ZooKeeperAddress;
  readonly #sessionTimeoutMs: number;
  readonly #listeners = new Set<() => void>();
  /** The leader's URL, or why there is none. */
  #leader: string | MesosError | undefined;
  /** The standbys too: a redirect may name one before ZooKeeper tells us that it leads. */
  #masters: RegisteredMaster[] = [];
  #firstAnswer: Promise<void> | undefined;
  #onAnswer: (() => void) | undefined;
  #session: ZooKeeperSession | undefined;
  #retryTimer: NodeJS.Timeout | undefined;
  #reads = 0;
  #isClosed = false;

  constructor(address: ZooKeeperAddress, sessionTimeoutMs: number) {
    this.#address = address;
    this.#sessionTimeoutMs = sessionTimeoutMs;
  }

  async candidates(): Promise<readonly string[]> {
    await this.#start();
    if (typeof this.#leader === 'string' && !this.#isClosed) return [this.#leader];
    if (this.#leader instanceof MesosError) throw this.#leader;
    throw new MesosError('closed', 'This locator is closed. Make a new one.');
  }

  ipOf(hostname: string): string | undefined {
    return this.#masters.find(({ url }) => new URL(url).hostname === hostname)?.ip;
  }

  onChange(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  close(): Promise<void> {
    this.#isClosed = true;
    this.#listeners.clear();
    clearTimeout(this.#retryTimer);
    this.#session?.close();
    this.#session = undefined;
    this.#onAnswer?.();
    return Promise.resolve();
  }

  async #start(): Promise<void> {
    if (this.#isClosed) return;
    this.#firstAnswer ??= new Promise((resolve) => {
      this.#onAnswer = resolve;
      this.#connect();
    });
    await this.#firstAnswer;
  }

  #connect(): void {
    const session: ZooKeeperSession = new ZooKeeperSession(this.#address, this.#sessionTimeoutMs, {
      onStale: () => void this.#read(session),
      onLost: (reason) => this.#replace(session, reason),
    });
    this.#session = session;
  }

  #replace(session: ZooKeeperSession, reason: string): void {
    if (session !== this.#session) return;
    session.close();
    this.#session = undefined;
    this.#retryTimer = setTimeout(() => this.#connect(), RETRY_MS);
    if (typeof this.#leader === 'string') return;
    const remedy = 'Check the address and any password, and that ZooKeeper is running.';
    this.#learn(new MesosError('unreachable', `Cannot read ${this.#place()} (${reason}). ${remedy}`));
  }

  async #read(session: ZooKeeperSession): Promise<void> {
    const read = ++this.#reads;
    try {
      const [leading, ...others] = contendingZnodes(await session.watchChildren());
      // If a znode goes before it is read, the watch has fired and another read follows.
      const znodes = await Promise.all([
        leading === undefined ? undefined : session.readChild(leading),
        ...others.map((name) => session.readChild(name).catch(() => undefined)),
      ]);
      if (read !== this.#reads || session !== this.#session) return;
      this.#masters = znodes.flatMap((data) => masterOfZnode(data) ?? []);
      this.#learn(this.#leaderOf(znodes[0]));
    } catch (error) {
      if (read === this.#reads) this.#replace(session, messageOf(error));
    }
  }

  #leaderOf(data: Buffer | undefined): string | MesosError {
    if (data === undefined) {
      const remedy = 'Check that masters are running with the same path in their --zk flag.';
      return new MesosError('no-leader', `No master is registered in ${this.#place()}. ${remedy}`);
    }
    return (
      masterOfZnode(data)?.url ??
      new MesosError('protocol', `The leading znode in ${this.#place()} is not a master's. Check the path.`)
    );
  }

  #learn(leader: string | MesosError): void {
    const isChange = typeof leader === 'string' && this.#leader !== undefined && leader !== this.#leader;
    this.#leader = leader;
    this.#onAnswer?.();
    if (!isChange) return;
    for (const listener of [...this.#listeners]) {
      try {
        listener();
      } catch (error) {
        throwUncaught(error);
      }
    }
  }

  #place(): string {
    return `zk://${this.#address.servers}${this.#address.path}`;
  }
}
