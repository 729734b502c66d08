// There is an ACKNOWLEDGE for every update, so its whole HTTP request is written straight from the update's own bytes.
import { tags, v1 } from '../wire/messages.js';
import { copyBytes, IDS_PER_UPDATE, type PackedIds } from '../wire/packed-ids.js';

const { Call } = v1.scheduler;
const { acknowledge: ACKNOWLEDGE, Acknowledge } = tags.scheduler.Call;
/** Every kind of id has the same one field. */
const ID_VALUE = tags.TaskID.value;

/** One update of a batch. */
export interface PackedAck {
  readonly ids: PackedIds;
  readonly index: number;
}

/** Encodes the acks of one stream. */
export class AckRequests {
  readonly #httpStart: string;
  readonly #callStart: Uint8Array;
  /** All that comes before the ids, by the length of the `Acknowledge` message. Each is encoded once. */
  readonly #heads = new Map<number, Buffer>();

  /** `headers` has names and values in turn. */
  constructor(url: URL, headers: readonly string[], frameworkId: string) {
    const lines = ['host', url.host, ...headers].map((text, at) => (at % 2 === 0 ? `${text}: ` : `${text}\r\n`));
    this.#httpStart = `POST ${url.pathname} HTTP/1.1\r\n${lines.join('')}`;
    this.#callStart = Call.encode({ framework_id: { value: frameworkId }, type: Call.Type.ACKNOWLEDGE }).finish();
  }

  encode(acks: readonly PackedAck[]): Buffer {
    let totalBytes = 0;
    for (const ack of acks) {
      const messageBytes = messageBytesOf(ack);
      totalBytes += this.#headFor(messageBytes).length + messageBytes;
    }
    const out = Buffer.allocUnsafe(totalBytes);
    let at = 0;
    for (const ack of acks) {
      const head = this.#headFor(messageBytesOf(ack));
      out.set(head, at);
      at = writeMessage(out, at + head.length, ack);
    }
    return out;
  }

  #headFor(messageBytes: number): Buffer {
    let head = this.#heads.get(messageBytes);
    if (!head) {
      const field = Buffer.alloc(fieldBytes(messageBytes) - messageBytes);
      writeHeader(field, 0, ACKNOWLEDGE, messageBytes);
      const http = `${this.#httpStart}content-length: ${this.#callStart.length + fieldBytes(messageBytes)}\r\n\r\n`;
      head = Buffer.concat([Buffer.from(http, 'latin1'), this.#callStart, field]);
      this.#heads.set(messageBytes, head);
    }
    return head;
  }
}

function idBytes(bounds: Uint32Array, at: number): number {
  return (bounds[at + 1] as number) - (bounds[at] as number);
}

function messageBytesOf({ ids: { bounds }, index }: PackedAck): number {
  const at = IDS_PER_UPDATE * index;
  const agentIdBytes = fieldBytes(fieldBytes(idBytes(bounds, at)));
  const taskIdBytes = fieldBytes(fieldBytes(idBytes(bounds, at + 1)));
  return agentIdBytes + taskIdBytes + fieldBytes(idBytes(bounds, at + 2));
}

function writeMessage(out: Buffer, start: number, { ids, index }: PackedAck): number {
  const first = IDS_PER_UPDATE * index;
  let at = writeHeader(out, start, Acknowledge.agent_id, fieldBytes(idBytes(ids.bounds, first)));
  at = writeId(out, at, ID_VALUE, ids, first);
  at = writeHeader(out, at, Acknowledge.task_id, fieldBytes(idBytes(ids.bounds, first + 1)));
  at = writeId(out, at, ID_VALUE, ids, first + 1);
  return writeId(out, at, Acknowledge.uuid, ids, first + 2);
}

function writeId(out: Buffer, start: number, tag: number, { bytes, bounds }: PackedIds, id: number): number {
  const at = writeHeader(out, start, tag, idBytes(bounds, id));
  return copyBytes(bytes, bounds[id] as number, bounds[id + 1] as number, out, at);
}

function fieldBytes(contentBytes: number): number {
  let headerBytes = 2;
  for (let rest = contentBytes; rest > 0x7f; rest >>>= 7) headerBytes++;
  return headerBytes + contentBytes;
}

function writeHeader(out: Buffer, start: number, tag: number, contentBytes: number): number {
  let at = start;
  let rest = contentBytes;
  out[at++] = tag;
  for (; rest > 0x7f; rest >>>= 7) out[at++] = (rest & 0x7f) | 0x80;
  out[at++] = rest;
  return at;
}
