const VARINT = 0;
const FIXED_64 = 1;
const DELIMITED = 2;
const FIXED_32 = 5;
const MAX_VARINT_BYTES = 10;

const scratch = new DataView(new ArrayBuffer(8));

/** Part of a byte array. It is far cheaper to make than a subarray. */
export interface Span {
  readonly bytes: Uint8Array;
  readonly start: number;
  readonly end: number;
}

/** Steps through the fields of one protobuf message without allocating. As a span, it is the current field's contents. */
export class FieldReader<Bytes extends Uint8Array = Buffer> implements Span {
  bytes: Bytes;
  /** The current field's tag, to compare with one of `tags`. */
  tag = 0;
  /** Where that tag is. */
  tagStart = 0;
  /** The field's value if it is a varint, read as unsigned. */
  value = 0;
  start = 0;
  end: number;
  #limit: number;

  constructor(bytes: Bytes, start = 0, limit = bytes.length) {
    this.bytes = bytes;
    this.end = start;
    this.#limit = limit;
  }

  /** Moves to the next field; false at the end of the message. Throws a RangeError on anything but protobuf. */
  next(): boolean {
    if (this.end >= this.#limit) return false;
    this.tagStart = this.end;
    this.tag = this.#varint();
    const wireType = this.tag & 7;
    let length = 0;
    if (wireType === DELIMITED) length = this.#varint();
    else if (wireType === VARINT) this.value = this.#varint();
    else if (wireType === FIXED_64) length = 8;
    else if (wireType === FIXED_32) length = 4;
    else throw new RangeError(`unknown wire type ${wireType}`);
    if (this.end + length > this.#limit) throw new RangeError('a field is cut off');
    this.start = this.end;
    this.end += length;
    return true;
  }

  /** Moves to the next field with this tag; false when there is none. */
  find(tag: number): boolean {
    while (this.next()) if (this.tag === tag) return true;
    return false;
  }

  /** A reader of the message that the current field holds. */
  nested(): FieldReader<Bytes> {
    return new FieldReader(this.bytes, this.start, this.end);
  }

  /** Starts again on another message, which spares a hot path a new reader for each. */
  restart(bytes: Bytes, start: number, limit: number): this {
    this.bytes = bytes;
    this.end = start;
    this.#limit = limit;
    return this;
  }

  /** The current field's contents, for keeping. */
  span(): Span {
    return { bytes: this.bytes, start: this.start, end: this.end };
  }

  contents(this: FieldReader): Buffer {
    return this.bytes.subarray(this.start, this.end);
  }

  /** Naming no encoding takes Node's shortest path to UTF-8. */
  text(this: FieldReader, encoding?: BufferEncoding): string {
    return this.bytes.toString(encoding, this.start, this.end);
  }

  double(): number {
    for (let index = 0; index < 8; index++) scratch.setUint8(index, this.bytes[this.start + index] as number);
    return scratch.getFloat64(0, true);
  }

  #varint(): number {
    const first = this.bytes[this.end++] ?? 0;
    if (first < 0x80) return first;
    let value = first & 0x7f;
    for (let index = 1, scale = 0x80; index < MAX_VARINT_BYTES; index++, scale *= 0x80) {
      const byte = this.bytes[this.end++] ?? 0;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new RangeError('a number is too long');
  }
}
