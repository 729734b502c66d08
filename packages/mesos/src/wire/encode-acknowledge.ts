// There is an ACKNOWLEDGE for every update, so it is written straight into one buffer, with no message objects.
import type { Acknowledgement } from './calls.js';
import { tags, v1 } from './messages.js';

const { acknowledge: ACKNOWLEDGE, Acknowledge } = tags.scheduler.Call;
/** Every kind of id has the same one field. */
const ID_VALUE = tags.TaskID.value;

/** The fields before `acknowledge`, which are the same in all of a framework's acks. */
let head: { readonly frameworkId: string; readonly bytes: Uint8Array } | undefined;

export function encodeAcknowledge(frameworkId: string, { agentId, taskId, uuid }: Acknowledgement): Buffer {
  if (head?.frameworkId !== frameworkId) head = { frameworkId, bytes: encodeHead(frameworkId) };
  const agentIdBytes = Buffer.byteLength(agentId);
  const taskIdBytes = Buffer.byteLength(taskId);
  const uuidBytes = uuid.length >>> 1;
  const bodyBytes = idFieldBytes(agentIdBytes) + idFieldBytes(taskIdBytes) + fieldBytes(uuidBytes);
  const call = Buffer.allocUnsafe(head.bytes.length + fieldBytes(bodyBytes));

  call.set(head.bytes);
  let at = writeHeader(call, head.bytes.length, ACKNOWLEDGE, bodyBytes);
  at = writeId(call, at, Acknowledge.agent_id, agentId, agentIdBytes);
  at = writeId(call, at, Acknowledge.task_id, taskId, taskIdBytes);
  at = writeHeader(call, at, Acknowledge.uuid, uuidBytes);
  // A short write would send whatever the buffer held before.
  if (call.write(uuid, at, 'hex') * 2 !== uuid.length) throw new RangeError("An ack's uuid must be in hex.");
  return call;
}

function encodeHead(frameworkId: string): Uint8Array {
  const { Call } = v1.scheduler;
  return Call.encode({ framework_id: { value: frameworkId }, type: Call.Type.ACKNOWLEDGE }).finish();
}

function fieldBytes(contentBytes: number): number {
  let headerBytes = 2;
  for (let rest = contentBytes; rest > 0x7f; rest >>>= 7) headerBytes++;
  return headerBytes + contentBytes;
}

function idFieldBytes(idBytes: number): number {
  return fieldBytes(fieldBytes(idBytes));
}

function writeHeader(call: Buffer, start: number, tag: number, contentBytes: number): number {
  let at = start;
  let rest = contentBytes;
  call[at++] = tag;
  for (; rest > 0x7f; rest >>>= 7) call[at++] = (rest & 0x7f) | 0x80;
  call[at++] = rest;
  return at;
}

function writeId(call: Buffer, start: number, tag: number, id: string, idBytes: number): number {
  const at = writeHeader(call, writeHeader(call, start, tag, fieldBytes(idBytes)), ID_VALUE, idBytes);
  return at + call.write(id, at);
}
