// The tasks of an ACCEPT repeat the same few strings, and making a string costs more than recognising one.
import { v1 } from '@paceline/mesos/codec';
import protobuf from 'protobufjs/minimal.js';
import type { Call } from './messages.js';

const SLOTS = 4096;
const MAX_REMEMBERED_BYTES = 64;
const texts = new Array<string>(SLOTS).fill('');
const textBytes = new Uint8Array(SLOTS * MAX_REMEMBERED_BYTES);

function rememberedString(this: protobuf.Reader): string {
  const length = this.uint32();
  const bytes = this.buf as Buffer;
  const start = this.pos;
  const end = start + length;
  if (end > this.len) throw new RangeError('A string runs past the end of its message.');
  this.pos = end;
  if (length === 0 || length > MAX_REMEMBERED_BYTES) return bytes.toString(undefined, start, end);

  const sample =
    ((bytes[start] as number) * 31 + (bytes[start + (length >> 1)] as number)) * 31 + (bytes[end - 1] as number);
  const slot = (sample * 67 + length) & (SLOTS - 1);
  const offset = slot * MAX_REMEMBERED_BYTES - start;
  let at = end - 1;
  if ((texts[slot] as string).length === length) while (at >= start && textBytes[offset + at] === bytes[at]) at--;
  if (at < start) return texts[slot] as string;

  const text = bytes.toString(undefined, start, end);
  // A string's length stands for its size in bytes, so only those where the two agree are kept.
  if (text.length === length) {
    for (at = start; at < end; at++) textBytes[offset + at] = bytes[at] as number;
    texts[slot] = text;
  }
  return text;
}

/** Throws if the call is malformed or lacks a required field. */
export function decodeCall(bytes: Buffer): Call {
  const reader = protobuf.Reader.create(bytes);
  reader.string = rememberedString;
  return v1.scheduler.Call.decode(reader);
}
