// There is an ACKNOWLEDGE for every update, so its whole HTTP request is written straight from the update's own bytes.
import { tags, v1 } from '../wire/messages.js';
import { copyBytes, IDS_PER_UPDATE, viewOf, type PackedIds } from '../wire/packed-ids.js';
import { requestStart } from './bare-http.js';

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
    this.#httpStart = requestStart(url, headers);
    this.#callStart = Call.encode({ framework_id: { value: frameworkId }, type: Call.Type.ACKNOWLEDGE }).finish();
  }

  encode(acks: readonly PackedAck[]): Buffer {
    let totalBytes = 0;
    for (const ack of acks) {
      const messageBytes = messageBytesOf(ack);
      totalBytes += this.#headFor(messageBytes).length + messageBytes;
    }
    const out = Buffer.allocUnsafe(totalBytes);
    const to = viewOf(out);
    let at = 0;
    let source: { readonly ids: PackedIds; readonly view: DataView } | undefined;
    for (const ack of acks) {
      if (source?.ids !== ack.ids) source = { ids: ack.ids, view: viewOf(ack.ids.bytes) };
      const head = this.#headFor(messageBytesOf(ack));
      out.set(head, at);
      at = writeMessage(to, at + head.length, source.view, ack);
    }
    return out;
  }

  #headFor(messageBytes: number): Buffer {
    let head = this.#heads.get(messageBytes);
    if (!head) {
      const field = Buffer.alloc(fieldBytes(messageBytes) - messageBytes);
      writeHeader(viewOf(field), 0, ACKNOWLEDGE, messageBytes);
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

function writeMessage(out: DataView, start: number, from: DataView, { ids: { bounds }, index }: PackedAck): number {
  const first = IDS_PER_UPDATE * index;
  let at = writeHeader(out, start, Acknowledge.agent_id, fieldBytes(idBytes(bounds, first)));
  at = writeId(out, at, ID_VALUE, from, bounds, first);
  at = writeHeader(out, at, Acknowledge.task_id, fieldBytes(idBytes(bounds, first + 1)));
  at = writeId(out, at, ID_VALUE, from, bounds, first + 1);
  return writeId(out, at, Acknowledge.uuid, from, bounds, first + 2);
}

function writeId(out: DataView, start: number, tag: number, from: DataView, bounds: Uint32Array, id: number): number {
  const at = writeHeader(out, start, tag, idBytes(bounds, id));
  return copyBytes(from, bounds[id] as number, bounds[id + 1] as number, out, at);
}

function fieldBytes(contentBytes: number): number {
  let headerBytes = 2;
  for (let rest = contentBytes; rest > 0x7f; rest >>>= 7) headerBytes++;
  return headerBytes + contentBytes;
}

function writeHeader(out: DataView, start: number, tag: number, contentBytes: number): number {
  let at = start;
  let rest = contentBytes;
  out.setUint8(at++, tag);
  for (; rest > 0x7f; rest >>>= 7) out.setUint8(at++, (rest & 0x7f) | 0x80);
  out.setUint8(at++, rest);
  return at;
}
