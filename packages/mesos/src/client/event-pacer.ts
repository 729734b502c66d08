import { readRecord } from '../wire/decode-event.js';
import { decodeOffers } from '../wire/decode-offers.js';
import type { SchedulerEvent } from '../wire/events.js';

/** Beyond this, catching up matters more than short turns. */
const MAX_WAITING_RECORDS = 100_000;

/**
 * Turns records into events, in order. One record can offer a whole cluster, which would block the event loop for
 * a second, so its offers are delivered in parts, one a turn, while later records wait.
 */
export class EventPacer {
  readonly #offersPerEvent: number;
  readonly #onEvent: (event: SchedulerEvent) => void;
  #undelivered: Buffer[] = [];
  readonly #laterRecords: Buffer[] = [];
  #nextTurn: NodeJS.Immediate | undefined;

  constructor(offersPerEvent: number, onEvent: (event: SchedulerEvent) => void) {
    this.#offersPerEvent = offersPerEvent;
    this.#onEvent = onEvent;
  }

  readonly push = (record: Buffer): void => {
    if (this.#nextTurn) {
      if (this.#laterRecords.push(record) >= MAX_WAITING_RECORDS) this.flush();
      return;
    }
    const read = readRecord(record);
    if (Array.isArray(read)) {
      this.#undelivered = read;
      this.#deliverPart();
    } else this.#onEvent(read);
  };

  /** Delivers all that waits, now. */
  flush(): void {
    while (this.#nextTurn) this.#resume();
  }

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
      for (const record of this.#laterRecords.splice(0)) this.push(record);
      return;
    }
    this.#deliverPart();
    // Deliver the queued records in a later turn, so that the listener can first act on the complete set of offers.
    if (this.#laterRecords.length > 0) this.#scheduleTurn();
  }
}
