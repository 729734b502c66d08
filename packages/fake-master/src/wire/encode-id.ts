// An id is in every update and acknowledgement, so it is encoded once, and then only copied and compared.
import { tags } from '@paceline/mesos/wire';
import protobuf from 'protobufjs/minimal.js';
import { spanOf, type Span } from './spans.js';

/** Every kind of id has the same one field. */
const ID_VALUE = tags.TaskID.value;
const SLAB_BYTES = 4096;
const HEAD_BYTES = 3;

/** Ids share memory, since a buffer of its own would cost many times the id. */
let slab = new DataView(new ArrayBuffer(SLAB_BYTES));
let usedBytes = 0;

/** What follows the tag in a field that holds this id. */
export function encodeId(id: string): Span {
  const { length } = id;
  if (length + 2 >= 0x80) return encodeAnyId(id);
  if (usedBytes + HEAD_BYTES + length > SLAB_BYTES) {
    slab = new DataView(new ArrayBuffer(SLAB_BYTES));
    usedBytes = 0;
  }
  const view = slab;
  const start = usedBytes;
  for (let index = 0; index < length; index++) {
    const code = id.charCodeAt(index);
    if (code >= 0x80) return encodeAnyId(id);
    view.setUint8(start + HEAD_BYTES + index, code);
  }
  view.setUint8(start, length + 2);
  view.setUint8(start + 1, ID_VALUE);
  view.setUint8(start + 2, length);
  usedBytes += HEAD_BYTES + length;
  return { view, start, end: usedBytes };
}

function encodeAnyId(id: string): Span {
  return spanOf(protobuf.Writer.create().fork().uint32(ID_VALUE).string(id).ldelim().finish());
}
