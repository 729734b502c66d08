// Which user holds the other end of a loopback connection. Linux lists every TCP socket with its owner.
import { closeSync, openSync, readSync } from 'node:fs';
import { isIPv4, type Socket } from 'node:net';
import { endianness } from 'node:os';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** The kernel writes a table a page at a time, and can skip a row when other sockets close between two pages. */
const READINGS = 3;
const READING_MS_PER_TURN = 5;
const IPV4_MAPPED_PREFIX = Buffer.from('00000000000000000000ffff', 'hex');
/** A row's two ends, its user and its inode. */
const ROW = /: (\w+:\w+ \w+:\w+) (?:\S+ +){4}(\d+) +\S+ +(\d+)/g;

/** User ids, by the two ends of a socket as a row gives them. */
type Users = ReadonlyMap<string, number>;

/** One reading of a table serves everyone who asked before it began, so a flood of connections costs few. */
class SocketTable {
  readonly #path: string;
  #current: Promise<unknown> = Promise.resolve();
  #next: Promise<Users> | undefined;
  #wanted = new Set<string>();

  constructor(path: string) {
    this.#path = path;
  }

  /** Undefined unless a process holds the socket that goes from `local` to `remote`. */
  async userOf(local: Endpoint, remote: Endpoint): Promise<number | undefined> {
    const ends = `${asListed(local)} ${asListed(remote)}`;
    this.#wanted.add(ends);
    return (await this.#read()).get(ends);
  }

  #read(): Promise<Users> {
    return (this.#next ??= this.#current.then(() => {
      const wanted = this.#wanted;
      this.#wanted = new Set();
      this.#next = undefined;
      // A kernel without IPv6 has no table for it.
      const reading = findUsers(this.#path, wanted).catch((): Users => new Map());
      this.#current = reading;
      return reading;
    }));
  }
}

/**
 * Each read gives one page, of under thirty whole rows. `readFile` would wait a turn of the event loop for each page, and
 * on a busy scheduler a new connection would then wait for seconds. The table is in memory, so no read waits for a disk.
 * The kernel takes milliseconds to walk even an empty one, so the reading ends with the last row that is wanted.
 */
async function findUsers(path: string, wanted: ReadonlySet<string>): Promise<Users> {
  const file = openSync(path, 'r');
  try {
    const users = new Map<string, number>();
    const page = Buffer.allocUnsafe(64 * 1024);
    // It begins with a pause, so that a flood of connections cannot start many readings in one turn.
    for (let pauseAtMs = 0; users.size < wanted.size;) {
      if (performance.now() >= pauseAtMs) {
        await nextTurn();
        pauseAtMs = performance.now() + READING_MS_PER_TURN;
      }
      const length = readSync(file, page);
      if (length === 0) break;
      for (const [, ends = '', uid, inode] of page.toString('latin1', 0, length).matchAll(ROW)) {
        // A socket that was closed has no inode, and is listed as root's whoever opened it.
        if (inode !== '0' && wanted.has(ends)) users.set(ends, Number(uid));
      }
    }
    return users;
  } finally {
    closeSync(file);
  }
}

interface Endpoint {
  /** 4 bytes or 16. */
  readonly address: Buffer;
  readonly port: number;
}

const IPV4_SOCKETS = new SocketTable('/proc/self/net/tcp');
const IPV6_SOCKETS = new SocketTable('/proc/self/net/tcp6');

/** The peer's user id. Undefined if the peer is on another machine, has hung up, or cannot be found. */
export async function peerUserId(socket: Socket): Promise<number | undefined> {
  const { localAddress, localPort, remoteAddress, remotePort } = socket;
  if (!localAddress || !localPort || !remoteAddress || !remotePort) return undefined;
  const ours = { address: ipv6Bytes(localAddress), port: localPort };
  const theirs = { address: ipv6Bytes(remoteAddress), port: remotePort };
  const isIpv4 = theirs.address.subarray(0, IPV4_MAPPED_PREFIX.length).equals(IPV4_MAPPED_PREFIX);

  for (let reading = 0; reading < READINGS; reading++) {
    // An IPv6 socket can make an IPv4 connection, as Java's do, and is then listed with mapped addresses.
    const uid =
      (isIpv4 ? await IPV4_SOCKETS.userOf(asIpv4(theirs), asIpv4(ours)) : undefined) ??
      (await IPV6_SOCKETS.userOf(theirs, ours));
    // Once this connection is gone, another user's may have the same two ends.
    if (!(await isStillOpen(socket))) return undefined;
    if (uid !== undefined) return uid;
  }
  return undefined;
}

/** An empty write sends nothing, but it fails after a reset that has not been read yet. */
function isStillOpen(socket: Socket): Promise<boolean> {
  return new Promise((resolve) => socket.write('', (error) => resolve(!error)));
}

function ipv6Bytes(address: string): Buffer {
  // A URL writes an address in one form: groups of hex digits, with at most one `::`.
  const canonical = URL.parse(`http://[${isIPv4(address) ? `::ffff:${address}` : address}]`)?.hostname ?? '[::]';
  const [head = [], tail = []] = canonical.split('::').map((part) => part.match(/[\da-f]+/g) ?? []);
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return Buffer.from(groups.map((group) => group.padStart(4, '0')).join(''), 'hex');
}

function asIpv4({ address, port }: Endpoint): Endpoint {
  return { address: address.subarray(IPV4_MAPPED_PREFIX.length), port };
}

/** The kernel prints each 4 bytes of an address as a number in the machine's own byte order. */
function asListed({ address, port }: Endpoint): string {
  const words = endianness() === 'LE' ? Buffer.from(address).swap32() : address;
  return `${words.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}
