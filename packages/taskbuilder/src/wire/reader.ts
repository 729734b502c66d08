import { DELIMITED, FIXED32, FIXED64, VARINT, type Span } from './bytes.js';

const scratch = new DataView(new ArrayBuffer(8));

/** Steps through the fields of one message without decoding them. As a span, it is the current field's content. */
export class Reader implements Span {
  readonly bytes: Uint8Array;
  field = 0;
  /** Where the current field's tag is. */
  fieldStart = 0;
  start = 0;
  end: number;
  /** The current field's value, if it is a varint. */
  number = 0;
  readonly #limit: number;

  constructor({ bytes, start, end }: Span) {
    this.bytes = bytes;
    this.end = start;
    this.#limit = end;
  }

  /** Moves to the next field; false when there is none. Throws a RangeError on anything but protobuf. */
  next(): boolean {
    if (this.end === this.#limit) return false;
    this.fieldStart = this.end;
    const tag = this.#varint();
    const wireType = tag & 7;
    let size = 0;
    if (wireType === DELIMITED) size = this.#varint();
    else if (wireType === VARINT) this.number = this.#varint();
    else if (wireType === FIXED64) size = 8;
    else if (wireType === FIXED32) size = 4;
    else throw new RangeError(`unknown wire type ${wireType}`);
    if (!(this.end + size <= this.#limit)) throw new RangeError('a field is cut off');
    this.field = tag >>> 3;
    this.start = this.end;
    this.end += size;
    return true;
  }

  /** Moves to the next field with this number; false when there is none. */
  find(field: number): boolean {
    while (this.next()) if (this.field === field) return true;
    return false;
  }

  /** The current field's content, for keeping. */
  span(): Span {
    return { bytes: this.bytes, start: this.start, end: this.end };
  }

  double(): number {
    for (let i = 0; i < 8; i++) scratch.setUint8(i, this.bytes[this.start + i] as number);
    return scratch.getFloat64(0, true);
  }

  #varint(): number {
    let value = 0;
    for (let scale = 1; this.end < this.#limit; scale *= 128) {
      const byte = this.bytes[this.end++] as number;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new RangeError('a number is cut off');
  }
}
