import { parseMasterList, parseZooKeeperAddress } from './address.js';
import type { MasterLocator } from './locator.js';
import { ZooKeeperLocator } from './zookeeper.js';

const DEFAULT_SESSION_TIMEOUT_MS = 10_000;

export interface LocatorOptions {
  /** Of the ZooKeeper session, and so the longest wait for ZooKeeper. Default 10 s. */
  readonly sessionTimeoutMs?: number;
}

/** Takes `URL[,URL...]`, where `host:port` will do for a URL, or `zk://...`. Connects to nothing until it is asked. */
export function locateMaster(address: string, options: LocatorOptions = {}): MasterLocator {
  if (/^\s*zk:\/\//i.test(address)) {
    return new ZooKeeperLocator(parseZooKeeperAddress(address), options.sessionTimeoutMs ?? DEFAULT_SESSION_TIMEOUT_MS);
  }
  const masters = parseMasterList(address);
  return {
    candidates: () => Promise.resolve(masters),
    onChange: () => () => undefined,
    close: () => Promise.resolve(),
  };
}

/** A locator that a client may close: its own for an address, or a view that leaves the caller's open. */
export function borrowLocator(master: MasterLocator | string): MasterLocator {
  if (typeof master === 'string') return locateMaster(master);
  return {
    candidates: () => master.candidates(),
    ipOf: (hostname) => master.ipOf?.(hostname),
    onChange: (listener) => master.onChange(listener),
    close: () => Promise.resolve(),
  };
}
