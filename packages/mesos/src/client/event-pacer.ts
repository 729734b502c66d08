import { readRecord } from '../wire/decode-event.js';
import { decodeOffers } from '../wire/decode-offers.js';
import type { SchedulerEvent } from '../wire/events.js';
import type { UpdateBatch } from '../wire/update-batch.js';
import { UpdateReader } from '../wire/update-reader.js';

export type StreamEvent = SchedulerEvent | { readonly type: 'updates'; readonly updates: UpdateBatch };

/** Beyond this, catching up matters more than short turns. */
const MAX_WAITING_RECORDS = 100_000;

/**
 * Turns records into events, in order. Updates that follow each other in one read of the socket become one batch.
 * One record can offer a whole cluster, which would block the event loop for
 * a second, so its offers are delivered in parts, one a turn, while later records wait.
 */
export class EventPacer {
  readonly #offersPerEvent: number;
  readonly #onEvent: (event: StreamEvent) => void;
  readonly #updates = new UpdateReader();
  #undelivered: Buffer[] = [];
  readonly #laterRecords: Buffer[] = [];
  #nextTurn: NodeJS.Immediate | undefined;

  constructor(offersPerEvent: number, onEvent: (event: StreamEvent) => void) {
    this.#offersPerEvent = offersPerEvent;
    this.#onEvent = onEvent;
  }

  push(bytes: Buffer, start: number, end: number): void {
    if (this.#nextTurn) {
      if (this.#laterRecords.push(bytes.subarray(start, end)) >= MAX_WAITING_RECORDS) this.flush();
      return;
    }
    if (this.#updates.add(bytes, start, end)) {
      // Mesos sends each record as an HTTP chunk of its own, so a batch must outlast the chunk.
      if (this.#updates.length === 1) queueMicrotask(this.#deliverUpdates);
      return;
    }
    this.#deliverUpdates();
    const read = readRecord(bytes.subarray(start, end));
    if (Array.isArray(read)) {
      this.#undelivered = read;
      this.#deliverPart();
    } else this.#onEvent(read);
  }

  /** Delivers all that waits, now. */
  flush(): void {
    while (this.#nextTurn) this.#resume();
    this.#deliverUpdates();
  }

  readonly #deliverUpdates = (): void => {
    if (this.#updates.length > 0) this.#onEvent({ type: 'updates', updates: this.#updates.take() });
  };

  #deliverPart(): void {
    const offers = decodeOffers(this.#undelivered.splice(0, this.#offersPerEvent));
    const hasMore = this.#undelivered.length > 0;
    if (hasMore) this.#scheduleTurn();
    this.#onEvent(hasMore ? { type: 'offers', offers, hasMore } : { type: 'offers', offers });
  }

  #scheduleTurn(): void {
    this.#nextTurn ??= setImmediate(() => this.#resume());
  }

  #resume(): void {
    clearImmediate(this.#nextTurn);
    this.#nextTurn = undefined;
    if (this.#undelivered.length === 0) {
      for (const record of this.#laterRecords.splice(0)) this.push(record, 0, record.length);
      return;
    }
    this.#deliverPart();
    // Deliver the queued records in a later turn, so that the listener can first act on the complete set of offers.
    if (this.#laterRecords.length > 0) this.#scheduleTurn();
  }
}
