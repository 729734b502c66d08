export const VARINT = 0;
export const FIXED_64 = 1;
export const DELIMITED = 2;
const FIXED_32 = 5;
const MAX_VARINT_BYTES = 10;

export function tagOf(fieldNumber: number, wireType: number): number {
  return (fieldNumber << 3) | wireType;
}

/** Steps through the fields of one protobuf message without allocating. Throws on malformed bytes. */
export class FieldReader {
  /** The current field's tag. */
  tag = 0;
  /** Its value if it is a varint, cut to 32 bits. */
  value = 0;
  /** Where its contents start and end otherwise. */
  start = 0;
  end: number;
  readonly #bytes: Buffer;
  readonly #limit: number;

  constructor(bytes: Buffer, start: number, limit: number) {
    this.#bytes = bytes;
    this.end = start;
    this.#limit = limit;
  }

  /** Moves to the next field; false at the end of the message. */
  next(): boolean {
    if (this.end >= this.#limit) return false;
    this.tag = this.#varint();
    const wireType = this.tag & 7;
    let length = 0;
    if (wireType === DELIMITED) length = this.#varint() >>> 0;
    else if (wireType === VARINT) this.value = this.#varint();
    else if (wireType === FIXED_64) length = 8;
    else if (wireType === FIXED_32) length = 4;
    else throw new RangeError(`Unknown protobuf wire type ${wireType}.`);
    this.start = this.end;
    this.end += length;
    if (this.end > this.#limit) throw new RangeError('A protobuf field runs past the end of its message.');
    return true;
  }

  /** A reader of the message that the current field holds. */
  nested(): FieldReader {
    return new FieldReader(this.#bytes, this.start, this.end);
  }

  contents(): Buffer {
    return this.#bytes.subarray(this.start, this.end);
  }

  text(): string {
    // Naming no encoding takes Node's shortest path to UTF-8.
    return this.#bytes.toString(undefined, this.start, this.end);
  }

  hex(): string {
    return this.#bytes.toString('hex', this.start, this.end);
  }

  double(): number {
    return this.#bytes.readDoubleLE(this.start);
  }

  #varint(): number {
    const first = this.#bytes[this.end++] ?? 0;
    if (first < 0x80) return first;
    let value = first & 0x7f;
    for (let index = 1; index < MAX_VARINT_BYTES; index++) {
      const byte = this.#bytes[this.end++] ?? 0;
      if (index < 5) value |= (byte & 0x7f) << (7 * index);
      if (byte < 0x80) return value;
    }
    throw new RangeError('A protobuf varint is too long.');
  }
}
