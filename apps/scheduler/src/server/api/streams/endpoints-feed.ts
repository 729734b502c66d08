import type { Engine } from '@paceline/engine';
import { setTimeout as sleep } from 'node:timers/promises';
import { EndpointsEncoder, type EndpointsDocument } from './endpoints-document.js';
import { framedParts, type Reader } from './reader.js';

/** Changes that follow one another more closely than this are sent as one. */
const COALESCE_MS = 50;
/** The share of the main thread that watchers get while changes keep coming. */
const THREAD_SHARE = 0.04;
/** So much work is not paid for with a pause, so that a change after a quiet time goes out at once. */
const FREE_WORK_MS = 100;
/** However costly the document, a load balancer must not be left with dead addresses for longer. */
const MAX_PAUSE_MS = 5000;
/** Most of a large document is written later, as its reader takes it, so that work is estimated and not timed. */
const WRITTEN_BYTES_PER_MS = 1_000_000;

/** Sends the whole endpoints document to each watcher, at once and whenever it changes. */
export class EndpointsFeed {
  readonly #engine: Pick<Engine, 'read'>;
  readonly #encoder = new EndpointsEncoder();
  /** With the document that each was sent last. */
  readonly #readers = new Map<Reader, EndpointsDocument>();
  #isStale = false;
  #isSending = false;
  /** When the work done so far will have shrunk to its share of the time. */
  #paidAtMs = 0;

  constructor(engine: Pick<Engine, 'read'>) {
    this.#engine = engine;
  }

  read(): Promise<EndpointsDocument> {
    return this.#engine.read((views) => this.#encoder.encode(views.endpoints()));
  }

  /** `first` comes from `read`. */
  add(reader: Reader, first: EndpointsDocument): void {
    this.#sendTo(reader, first);
    reader.onClose(() => this.#readers.delete(reader));
    // A change may have come since `first` was read.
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
      const startedMs = performance.now();
      // The document is made before `read` returns. What follows is a wait for the store, which costs nothing.
      const reading = this.read();
      let workMs = performance.now() - startedMs;
      try {
        workMs += this.#sendToAll(await reading) / WRITTEN_BYTES_PER_MS;
      } catch {
        // The store is down. Watchers keep what they have until it is back, or the term ends and closes them.
        this.#isStale = true;
      }
      await sleep(this.#pauseAfter(workMs), undefined, { ref: false });
    }
    this.#isSending = false;
  }

  #pauseAfter(workMs: number): number {
    const nowMs = performance.now();
    const freeMs = FREE_WORK_MS / THREAD_SHARE;
    const owedMs = Math.min(Math.max(this.#paidAtMs - nowMs, 0) + workMs / THREAD_SHARE, freeMs + MAX_PAUSE_MS);
    this.#paidAtMs = nowMs + owedMs;
    return Math.max(COALESCE_MS, owedMs - freeMs);
  }

  /** Returns the number of bytes sent. */
  #sendToAll(document: EndpointsDocument): number {
    const behind = [...this.#readers].filter(([, sent]) => sent !== document);
    for (const [reader] of behind) this.#sendTo(reader, document);
    return behind.length * document.bytes;
  }

  #sendTo(reader: Reader, document: EndpointsDocument): void {
    this.#readers.set(reader, document);
    reader.send(framedParts('endpoints', document.parts));
  }
}
