import { BlockList, isIPv6 } from 'node:net';
import { MesosError } from '../errors.js';

export const MASTER_PORT = 5050;
const HTTP_FORM = 'Write http://HOST:PORT, several of those with commas between, or zk://HOST:PORT/PATH.';
const ZOOKEEPER_FORM = 'Write zk://[USER:PASSWORD@]HOST:PORT[,HOST:PORT...]/PATH, as in the --zk flag of the masters.';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export interface ZooKeeperAddress {
  /** `host:port`, with commas between. */
  readonly servers: string;
  readonly path: string;
  /** `user:password`. */
  readonly digest: string | undefined;
}

/** True for `localhost` and loopback addresses, with or without brackets. It looks no name up. */
export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, '$1');
  return address.toLowerCase() === 'localhost' || LOOPBACK.check(address, isIPv6(address) ? 'ipv6' : 'ipv4');
}

export function parseMasterList(address: string): string[] {
  // Before splitting, since a password may hold a comma.
  refuseCredentials(address);
  const entries = address.split(',').filter((entry) => entry.trim() !== '');
  if (entries.length === 0) throw new MesosError('bad-address', `The master's address is empty. ${HTTP_FORM}`);
  return [...new Set(entries.map((entry) => parseHttpAddress(entry, MASTER_PORT)))];
}

/** A URL with no trailing slash. Its path, if any, is the prefix of a proxy. */
export function parseHttpAddress(address: string, defaultPort: number): string {
  refuseCredentials(address);
  const text = address.trim();
  const full = text.includes('://')
    ? text
    : `http://${/:\d+(\/|$)/.test(text) ? text : text.replace(/\/|$/, `:${defaultPort}$&`)}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.search !== '' || url.port === '0') {
    // What follows a colon or a question mark may be a mistyped secret.
    const shown = text.replace(/(:(?!\/\/|\d+(\/|$))|\?).*/s, '$1...');
    throw new MesosError('bad-address', `${JSON.stringify(shown)} is not an address of Mesos. ${HTTP_FORM}`);
  }
  return url.origin + url.pathname.replace(/(\/api\/v1(\/scheduler)?)?\/*$/, '');
}

/** Its errors quote no part of the address, which may hold a password. */
export function parseZooKeeperAddress(address: string): ZooKeeperAddress {
  const rest = address.trim().slice('zk://'.length);
  const at = rest.lastIndexOf('@');
  const digest = at < 0 ? undefined : rest.slice(0, at);
  const [hosts = '', ...folders] = rest
    .slice(at + 1)
    .replace(/\/$/, '')
    .split('/');
  const servers = hosts.split(',').map((server) => server.trim());
  if (digest !== undefined && !digest.includes(':')) throw badZooKeeperAddress('has a user without a password');
  if (!servers.every(isServer)) throw badZooKeeperAddress('has a server that is not HOST:PORT');
  if (folders.length === 0) throw badZooKeeperAddress('has no path, such as /mesos');
  if (folders.some((folder) => /^\.{0,2}$/.test(folder))) throw badZooKeeperAddress('has a malformed path');
  return { servers: servers.join(','), path: `/${folders.join('/')}`, digest };
}

function isServer(server: string): boolean {
  const match = /^[\w.-]+(?::(\d+))?$/.exec(server);
  const port = Number(match?.[1] ?? 2181);
  return match !== null && port > 0 && port < 65536;
}

function badZooKeeperAddress(fault: string): MesosError {
  return new MesosError('bad-address', `The ZooKeeper address ${fault}. ${ZOOKEEPER_FORM}`);
}

function refuseCredentials(address: string): void {
  if (!address.includes('@')) return;
  const message = `An HTTP address of Mesos cannot hold a user or password; give those as credentials. ${HTTP_FORM}`;
  throw new MesosError('bad-address', message);
}
