import { v1 } from '@paceline/mesos/codec';
import type { EventSink } from '../model/framework.js';
import { toJson } from '../wire/strict.js';
import type { Connection } from './connection.js';
import { JSON_TYPE, type MediaType } from './media.js';

const EAGER_FLUSH_BYTES = 256 * 1024;
const MAX_HEADER_BYTES = 11;

/** Sends a subscription's events as RecordIO, with one write for all that happen in a turn of the event loop. */
export class EventStream implements EventSink {
  readonly #connection: Connection;
  readonly #type: MediaType;
  #records: Uint8Array[] = [];
  #bytes = 0;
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
    this.#records.push(record);
    this.#bytes += record.length;
    if (this.#bytes >= EAGER_FLUSH_BYTES) this.#flush();
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    setImmediate(() => {
      this.#isFlushDue = false;
      this.#flush();
    });
  }

  close(how: 'ended' | 'broken'): void {
    this.#flush();
    if (how === 'broken') {
      this.#connection.destroy();
      return;
    }
    this.#connection.write('0\r\n\r\n');
    this.#connection.release();
  }

  #flush(): void {
    const [records, bytes] = [this.#records, this.#bytes];
    if (records.length === 0) return;
    this.#records = [];
    this.#bytes = 0;
    // Some JSON clients take each HTTP chunk for one record, which real Mesos lets them get away with.
    const chunks =
      this.#type === JSON_TYPE
        ? records.map((record) => toJson(v1.scheduler.Event, record)).map((json) => frame([json], json.length))
        : [frame(records, bytes)];
    this.#connection.write(...chunks.flatMap((chunk) => [`${chunk.length.toString(16)}\r\n`, chunk, '\r\n']));
  }
}

function frame(records: readonly Uint8Array[], bytes: number): Buffer {
  const chunk = Buffer.allocUnsafe(bytes + records.length * MAX_HEADER_BYTES);
  let at = 0;
  for (const record of records) {
    const digits = String(record.length);
    for (let index = 0; index < digits.length; index++) chunk[at++] = digits.charCodeAt(index);
    chunk[at++] = 0x0a;
    chunk.set(record, at);
    at += record.length;
  }
  return chunk.subarray(0, at);
}
