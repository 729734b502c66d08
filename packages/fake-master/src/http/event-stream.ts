import { v1 } from '@paceline/mesos/codec';
import type { EventSink } from '../model/framework.js';
import { toJson } from '../wire/strict.js';
import type { Connection } from './connection.js';
import { JSON_TYPE, type MediaType } from './media.js';
import type { Part } from './outbox.js';

const SLAB_BYTES = 256 * 1024;
const MAX_HEADER_BYTES = 11;
const NO_SLAB = Buffer.alloc(0);

/** Sends a subscription's events as RecordIO, with one write for all that happen in a turn of the event loop. */
export class EventStream implements EventSink {
  readonly #connection: Connection;
  readonly #type: MediaType;
  /** Holds framed records. Those from `#sentBytes` to `#usedBytes` have not left yet. */
  #slab = NO_SLAB;
  #sentBytes = 0;
  #usedBytes = 0;
  #parts: Part[] = [];
  #isFlushDue = false;
  /** Whether the call that is being handled opened it. */
  hasOpened = false;

  constructor(connection: Connection, type: MediaType) {
    this.#connection = connection;
    this.#type = type;
  }

  open(streamId: string, disconnect: () => void): void {
    this.hasOpened = true;
    this.#connection.hold(disconnect);
    this.#connection.startChunks({ 'Mesos-Stream-Id': streamId, 'Content-Type': this.#type });
  }

  event(record: Uint8Array): void {
    if (this.#type === JSON_TYPE) {
      this.#frame(toJson(v1.scheduler.Event, record));
      // Some JSON clients take each HTTP chunk for one record, which real Mesos lets them get away with.
      this.#endChunk();
    } else {
      this.#frame(record);
    }
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    setImmediate(() => {
      this.#isFlushDue = false;
      this.flush();
    });
  }

  flush(): void {
    this.#endChunk();
    if (this.#parts.length > 0) this.#connection.write(...this.#parts.splice(0));
    // Fresh memory costs a page fault for every 4 KiB, so the slab is used again once the kernel has all of it.
    if (this.#connection.isDrained) this.#sentBytes = this.#usedBytes = 0;
  }

  close(how: 'ended' | 'broken'): void {
    this.flush();
    if (how === 'broken') {
      this.#connection.destroy();
      return;
    }
    this.#connection.write('0\r\n\r\n');
    this.#connection.release();
  }

  #frame(record: Uint8Array): void {
    const neededBytes = MAX_HEADER_BYTES + record.length;
    if (this.#usedBytes + neededBytes > this.#slab.length) this.flush();
    if (this.#usedBytes + neededBytes > this.#slab.length) {
      this.#slab = Buffer.allocUnsafeSlow(Math.max(SLAB_BYTES, neededBytes));
      this.#sentBytes = this.#usedBytes = 0;
    }
    const slab = this.#slab;
    const digits = String(record.length);
    let at = this.#usedBytes;
    for (let index = 0; index < digits.length; index++) slab[at++] = digits.charCodeAt(index);
    slab[at++] = 0x0a;
    slab.set(record, at);
    this.#usedBytes = at + record.length;
  }

  #endChunk(): void {
    const chunk = this.#slab.subarray(this.#sentBytes, this.#usedBytes);
    this.#sentBytes = this.#usedBytes;
    if (chunk.length > 0) this.#parts.push(`${chunk.length.toString(16)}\r\n`, chunk, '\r\n');
  }
}
