import type { ServiceEndpoints } from '@paceline/planner';
import { setTimeout as sleep } from 'node:timers/promises';
import { frame, type Reader } from './reader.js';

/** Changes that follow one another more closely than this are sent as one. */
const COALESCE_MS = 50;

/** Sends the whole endpoints document to each watcher, at once and whenever it changes. */
export class EndpointsFeed {
  readonly #read: () => Promise<readonly ServiceEndpoints[]>;
  /** With the document that each was sent last. */
  readonly #readers = new Map<Reader, Buffer | undefined>();
  #latest = Buffer.alloc(0);
  #isStale = false;
  #isSending = false;

  constructor(read: () => Promise<readonly ServiceEndpoints[]>) {
    this.#read = read;
  }

  add(reader: Reader): void {
    this.#readers.set(reader, undefined);
    reader.onClose(() => this.#readers.delete(reader));
    this.refresh();
  }

  refresh(): void {
    this.#isStale = true;
    if (!this.#isSending && this.#readers.size > 0) void this.#sendWhileStale();
  }

  async #sendWhileStale(): Promise<void> {
    this.#isSending = true;
    while (this.#isStale && this.#readers.size > 0) {
      this.#isStale = false;
      try {
        this.#send(await this.#read());
      } catch {
        // The store is down. Watchers keep what they have until it is back, or the term ends and closes them.
        this.#isStale = true;
      }
      await sleep(COALESCE_MS, undefined, { ref: false });
    }
    this.#isSending = false;
  }

  #send(services: readonly ServiceEndpoints[]): void {
    const bytes = Buffer.from(frame('endpoints', { services }));
    if (!bytes.equals(this.#latest)) this.#latest = bytes;
    for (const [reader, sent] of this.#readers) {
      if (sent === this.#latest) continue;
      this.#readers.set(reader, this.#latest);
      reader.send(this.#latest);
    }
  }
}
