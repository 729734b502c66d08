// Parts for decoders that give what the generated ones give, but decode only once what repeats.
import { copyTo, hashOf, holdsAt, lengthOf, viewOf, type Span } from './spans.js';

const SLOT_BITS = 12;
const MAX_REMEMBERED_BYTES = 1024;
const SIGHTINGS_TO_KEEP = 3;
const SLAB_BYTES = 4096;
const DELIMITED = 2;
const VARINT = 0;
const ONE_BYTE_TAGS = 0x80;

/** The contents of a field. It is valid only during the call that it is passed to, which may move it. */
export interface Field {
  readonly bytes: Buffer;
  readonly view: DataView;
  start: number;
  end: number;
}

export type Decoder<Value> = (field: Field) => Value;

interface Codec<Message> {
  new (): Message;
  decode(bytes: Uint8Array): NoInfer<Message>;
}

export function fieldOf(bytes: Buffer): Field {
  return { bytes, view: viewOf(bytes), start: 0, end: bytes.length };
}

export function text({ bytes, start, end }: Field): string {
  return bytes.toString(undefined, start, end);
}

/** A number or a flag, which `fieldByField` passes on only if it has one byte. */
export function byte({ view, start }: Field): number {
  return view.getUint8(start);
}

export function generated<Message>(codec: Codec<Message>): Decoder<Message> {
  return ({ bytes, start, end }) => codec.decode(bytes.subarray(start, end));
}

interface Known<Value> extends Span {
  readonly value: Value;
  /** The slot of the one that was asked for after it. Tasks list their parts in one order, so it is tried first. */
  nextSlot: number;
}

/** Gives one value for equal bytes, so nobody may change it. It keeps a few thousand short ones. */
export function remembered<Value>(decode: Decoder<Value>, onKeep?: (value: Value) => void): Decoder<Value> {
  const lastHashes = new Int32Array(2 ** SLOT_BITS);
  const sightings = new Uint8Array(2 ** SLOT_BITS);
  const known = new Array<Known<Value> | undefined>(2 ** SLOT_BITS).fill(undefined);
  let last: Known<Value> | undefined;
  return (field) => {
    const { view, start, end } = field;
    if (end - start > MAX_REMEMBERED_BYTES) return decode(field);
    let entry = known[last?.nextSlot ?? 0];
    if (!entry || !isSame(field, entry)) {
      const hash = hashOf(view, start, end);
      const slot = hash >>> (32 - SLOT_BITS);
      entry = known[slot];
      if (!entry || !isSame(field, entry)) {
        // What seldom comes again, such as an instance's number, is not worth a place.
        const count = lastHashes[slot] === hash ? (sightings[slot] as number) + 1 : 1;
        lastHashes[slot] = hash;
        sightings[slot] = count;
        if (count < SIGHTINGS_TO_KEEP) return decode(field);
        // A value can hold parts of the bytes that it was decoded from, so it gets its own.
        const copy = keep(field);
        entry = known[slot] = { view: copy.view, start: copy.start, end: copy.end, value: decode(copy), nextSlot: 0 };
        onKeep?.(entry.value);
      }
      if (last) last.nextSlot = slot;
    }
    last = entry;
    return entry.value;
  };
}

/** Its `end` is that of the last copy. */
let slab = fieldOf(Buffer.alloc(0));

/** Copies share memory, since a buffer and a view for each would cost more than decoding does. */
function keep({ view, start, end }: Field): Field {
  if (slab.end + end - start > slab.bytes.length) slab = { ...fieldOf(Buffer.alloc(SLAB_BYTES)), end: 0 };
  const copyStart = slab.end;
  slab.end = copyTo(slab.view, copyStart, { view, start, end });
  return { bytes: slab.bytes, view: slab.view, start: copyStart, end: slab.end };
}

function isSame({ view, start, end }: Field, other: Span): boolean {
  return lengthOf(other) === end - start && holdsAt(view, start, other);
}

interface Layout<Message> {
  /** By tag. One that returns false leaves the message to the generated decoder. */
  readonly setters: Readonly<Record<number, (message: Message, field: Field) => unknown>>;
  readonly required?: readonly number[];
  readonly repeated?: readonly number[];
}

/** Hands each field to its setter. A message with anything else in it, or anything wrong, goes to the generated decoder. */
export function fieldByField<Message>(codec: Codec<Message>, layout: Layout<NoInfer<Message>>): Decoder<Message> {
  const setters = Array.from({ length: ONE_BYTE_TAGS }, (_, tag) => layout.setters[tag]);
  const requiredBits = bitsOf(layout.required);
  const singleBits = ~bitsOf(layout.repeated);
  const plainly = generated(codec);
  return (field) => {
    const { view, start, end } = field;
    const message = new codec();
    let seenBits = 0;
    let at = start;
    while (at < end) {
      const tag = view.getUint8(at);
      const set = setters[tag];
      const bit = 1 << (tag >> 3);
      if (!set || seenBits & singleBits & bit || !moveTo(field, at + 1, tag, end)) break;
      const next = field.end;
      if (set(message, field) === false) break;
      seenBits |= bit;
      at = next;
    }
    if (at === end && (seenBits & requiredBits) === requiredBits) return message;
    field.start = start;
    field.end = end;
    return plainly(field);
  };
}

function bitsOf(tags: readonly number[] = []): number {
  return tags.reduce((bits, tag) => bits | (1 << (tag >> 3)), 0);
}

/** Moves to the field whose tag ends at `from`. False unless it is a number of one byte, or has a length of up to four. */
function moveTo(field: Field, from: number, tag: number, limit: number): boolean {
  const { view } = field;
  let at = from;
  let length = 1;
  if ((tag & 7) === DELIMITED) {
    length = 0;
    for (let shift = 0, part = 0x80; part >= 0x80; shift += 7) {
      if (at >= limit || shift > 21) return false;
      part = view.getUint8(at++);
      length |= (part & 0x7f) << shift;
    }
  } else if ((tag & 7) !== VARINT || at >= limit || view.getUint8(at) >= 0x80) {
    return false;
  }
  field.start = at;
  field.end = at + length;
  return field.end <= limit;
}
