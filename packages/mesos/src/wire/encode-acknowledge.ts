// There is an ACKNOWLEDGE for every update, so it is written straight into one buffer, with no message objects.
import type { Acknowledgement } from './calls.js';
import { DELIMITED, tagOf, VARINT } from './field-reader.js';
import { v1 } from './messages.js';

const FRAMEWORK_ID = tagOf(1, DELIMITED);
const TYPE = tagOf(2, VARINT);
const ACKNOWLEDGE = tagOf(8, DELIMITED);
const AGENT_ID = tagOf(1, DELIMITED);
const TASK_ID = tagOf(2, DELIMITED);
const UUID = tagOf(3, DELIMITED);
const ID_VALUE = tagOf(1, DELIMITED);
const TYPE_FIELD_BYTES = 2;

export function encodeAcknowledge(frameworkId: string, { agentId, taskId, uuid }: Acknowledgement): Buffer {
  const frameworkIdBytes = Buffer.byteLength(frameworkId);
  const agentIdBytes = Buffer.byteLength(agentId);
  const taskIdBytes = Buffer.byteLength(taskId);
  const uuidBytes = uuid.length >>> 1;
  const bodyBytes = idFieldBytes(agentIdBytes) + idFieldBytes(taskIdBytes) + fieldBytes(uuidBytes);
  const call = Buffer.allocUnsafe(idFieldBytes(frameworkIdBytes) + TYPE_FIELD_BYTES + fieldBytes(bodyBytes));

  let at = writeId(call, 0, FRAMEWORK_ID, frameworkId, frameworkIdBytes);
  call[at++] = TYPE;
  call[at++] = v1.scheduler.Call.Type.ACKNOWLEDGE;
  at = writeHeader(call, at, ACKNOWLEDGE, bodyBytes);
  at = writeId(call, at, AGENT_ID, agentId, agentIdBytes);
  at = writeId(call, at, TASK_ID, taskId, taskIdBytes);
  at = writeHeader(call, at, UUID, uuidBytes);
  // A short write would send whatever the buffer held before.
  if (call.write(uuid, at, 'hex') * 2 !== uuid.length) throw new RangeError("An ack's uuid must be in hex.");
  return call;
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
