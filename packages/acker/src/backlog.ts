import { hashOfUuid, uuidAt, type Source } from './packed-acks.js';

/** An ack that is queued, in flight or waiting for a retry. */
export class Entry {
  readonly source: Source;
  readonly index: number;
  readonly hash: number;
  failures = 0;
  /** Set while it waits for a retry. */
  cancelWait: (() => void) | undefined = undefined;
  /** The next entry of the backlog whose uuid has the same hash. */
  sameHash: Entry | undefined = undefined;

  constructor(source: Source, index: number) {
    this.source = source;
    this.index = index;
    this.hash = hashOfUuid(source, index);
  }
}

/** Entries by their uuid. A `Set` would need each uuid as a string, which costs more than sending its ack. */
export class Backlog {
  size = 0;
  readonly #byHash = new Map<number, Entry>();

  /** The entry that has the same uuid as this one. */
  find({ source, index, hash }: Entry): Entry | undefined {
    let entry = this.#byHash.get(hash);
    while (entry && !uuidAt(entry.source, entry.index).equals(uuidAt(source, index))) entry = entry.sameHash;
    return entry;
  }

  add(entry: Entry): void {
    entry.sameHash = this.#byHash.get(entry.hash);
    this.#byHash.set(entry.hash, entry);
    this.size++;
  }

  delete(entry: Entry): void {
    this.size--;
    let before = this.#byHash.get(entry.hash);
    if (before !== entry) {
      while (before && before.sameHash !== entry) before = before.sameHash;
      if (before) before.sameHash = entry.sameHash;
    } else if (entry.sameHash) this.#byHash.set(entry.hash, entry.sameHash);
    else this.#byHash.delete(entry.hash);
  }

  *[Symbol.iterator](): Generator<Entry> {
    for (const first of this.#byHash.values())
      for (let entry: Entry | undefined = first; entry; entry = entry.sameHash) yield entry;
  }
}
