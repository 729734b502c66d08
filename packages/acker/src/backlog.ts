import { hashOfUuid, uuidAt, type Source } from './packed-acks.js';

/** Twice the backlog of a busy scheduler. With the largest backlog, a bucket still holds only a few dozen. */
const BUCKETS = 2 ** 15;

/** An ack that is queued, in flight or waiting for a retry. */
export class Entry {
  readonly source: Source;
  readonly index: number;
  readonly hash: number;
  failures = 0;
  /** Set while it waits for a retry. */
  cancelWait: (() => void) | undefined = undefined;
  /** The next entry in its bucket of the backlog. */
  next: Entry | undefined = undefined;

  constructor(source: Source, index: number) {
    this.source = source;
    this.index = index;
    this.hash = hashOfUuid(source, index);
  }
}

/** Entries by their uuid. A `Set` would need each uuid as a string, which costs more than sending its ack. */
export class Backlog {
  size = 0;
  readonly #buckets = new Array<Entry | undefined>(BUCKETS).fill(undefined);

  /** Adds the entry, unless one with the same uuid is there already, which it then returns. */
  add(entry: Entry): Entry | undefined {
    const { source, index, hash } = entry;
    const first = this.#buckets[hash % BUCKETS];
    for (let other = first; other; other = other.next) {
      if (other.hash === hash && uuidAt(other.source, other.index).equals(uuidAt(source, index))) return other;
    }
    entry.next = first;
    this.#buckets[hash % BUCKETS] = entry;
    this.size++;
    return undefined;
  }

  delete(entry: Entry): void {
    this.size--;
    let before = this.#buckets[entry.hash % BUCKETS];
    if (before === entry) this.#buckets[entry.hash % BUCKETS] = entry.next;
    else {
      while (before && before.next !== entry) before = before.next;
      if (before) before.next = entry.next;
    }
  }

  *[Symbol.iterator](): Generator<Entry> {
    for (const first of this.#buckets) for (let entry = first; entry; entry = entry.next) yield entry;
  }
}
