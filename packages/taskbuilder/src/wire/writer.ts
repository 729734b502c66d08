import { Blank } from './blank.js';
import { copySpan, DELIMITED, FIXED64, putVarint, VARINT, type Span } from './bytes.js';

/** A string, some of which may differ from task to task. */
export type Text = string | Blank | readonly (string | Blank)[];

interface Hole {
  readonly blank: Blank;
  readonly length: number;
  offset: number;
}

/** Fields that were written once, and can be written again by copying them and refilling the blanks. */
export interface Template {
  readonly bytes: Uint8Array;
  readonly holes: readonly Hole[];
}

/** A template holds length prefixes, so it serves only while each blank is as long as it was. */
export function templateFits({ holes }: Template): boolean {
  for (const { blank, length } of holes) if (blank.end !== length) return false;
  return true;
}

const MAX_TAG_AND_NUMBER_BYTES = 11;
/** From this length on, a call into the runtime copies quicker than a loop. */
const LONG_RUN = 48;

/** Writes protobuf fields, numbered below 16, into one growing buffer that it shares with nothing. */
export class Writer {
  /** Lower it to take back what was written since. */
  length = 0;
  #buffer: Buffer;
  #holes: Hole[] | undefined;

  constructor(expectedBytes: number) {
    this.#buffer = Buffer.allocUnsafeSlow(expectedBytes);
  }

  finish(): Uint8Array {
    return new Uint8Array(this.#buffer.buffer, 0, this.length);
  }

  /** Starts a nested message. Pass what this returns to `close`. */
  open(field: number): number {
    this.#tag(field, DELIMITED);
    return ++this.length;
  }

  close(start: number): void {
    const size = this.length - start;
    if (size < 128) this.#buffer[start - 1] = size;
    else this.#putLength(start, 1);
  }

  /** As `open`, for a message of 128 bytes or more, which then seldom has to move to make room for its length. */
  openLong(field: number): number {
    this.#tag(field, DELIMITED);
    return (this.length += 2);
  }

  closeLong(start: number): void {
    this.#putLength(start, 2);
  }

  varint(field: number, value: number | Blank): void {
    this.#tag(field, VARINT);
    if (typeof value === 'number') this.length = putVarint(value, this.#buffer, this.length);
    else this.#blank(value);
  }

  /** Writes nothing for undefined, since Mesos tells an absent field from a false one. */
  bool(field: number, value: boolean | undefined): void {
    if (value !== undefined) this.varint(field, value ? 1 : 0);
  }

  double(field: number, value: number): void {
    this.#tag(field, FIXED64);
    this.length = this.#buffer.writeDoubleLE(value, this.length);
  }

  text(field: number, text: Text): void {
    const start = this.open(field);
    if (typeof text === 'string' || text instanceof Blank) this.#part(text);
    else for (const part of text) this.#part(part);
    this.close(start);
  }

  /** A field of bytes, or a message that is already encoded. */
  bytes(field: number, bytes: Uint8Array): void {
    this.#tag(field, DELIMITED);
    this.length = putVarint(bytes.length, this.#buffer, this.length);
    this.raw(bytes);
  }

  span(field: number, span: Span): void {
    this.#tag(field, DELIMITED);
    this.length = putVarint(span.end - span.start, this.#buffer, this.length);
    this.#reserve(span.end - span.start);
    this.length = copySpan(span, this.#buffer, this.length);
  }

  /** Fields that are already encoded. */
  raw(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Keeps what `write` writes as a template. */
  record(write: () => void): Template {
    const start = this.length;
    const holes: Hole[] = (this.#holes = []);
    try {
      write();
    } finally {
      this.#holes = undefined;
    }
    for (const hole of holes) hole.offset -= start;
    const bytes = Buffer.allocUnsafe(this.length - start);
    this.#buffer.copy(bytes, 0, start, this.length);
    return { bytes, holes };
  }

  /** The template must fit. */
  replay({ bytes, holes }: Template): void {
    const start = this.length;
    this.raw(bytes);
    for (const { blank, offset } of holes) copySpan(blank, this.#buffer, start + offset);
  }

  #tag(field: number, wireType: number): void {
    this.#reserve(MAX_TAG_AND_NUMBER_BYTES);
    this.#buffer[this.length++] = (field << 3) | wireType;
  }

  #part(part: string | Blank): void {
    if (typeof part === 'string') this.#string(part);
    else this.#blank(part);
  }

  #string(text: string): void {
    this.#reserve(text.length * 3);
    const buffer = this.#buffer;
    const start = this.length;
    if (text.length < LONG_RUN) {
      let allCodes = 0;
      for (let i = 0; i < text.length; i++) allCodes |= buffer[start + i] = text.charCodeAt(i);
      if (allCodes < 128) {
        this.length += text.length;
        return;
      }
    }
    this.length += buffer.write(text, start);
  }

  #blank(blank: Blank): void {
    this.#reserve(blank.end);
    this.#holes?.push({ blank, length: blank.end, offset: this.length });
    this.length = copySpan(blank, this.#buffer, this.length);
  }

  #putLength(start: number, reservedBytes: number): void {
    const size = this.length - start;
    let shift = 1 - reservedBytes;
    for (let rest = size; rest > 127; rest >>>= 7) shift++;
    if (shift !== 0) {
      this.#reserve(shift);
      this.#buffer.copyWithin(start + shift, start, this.length);
      this.length += shift;
      const holes = this.#holes ?? [];
      for (let i = holes.length - 1; i >= 0 && (holes[i] as Hole).offset >= start; i--)
        (holes[i] as Hole).offset += shift;
    }
    putVarint(size, this.#buffer, start - reservedBytes);
  }

  #reserve(bytes: number): void {
    if (this.length + bytes > this.#buffer.length) this.#grow(bytes);
  }

  #grow(bytes: number): void {
    const larger = Buffer.allocUnsafeSlow(2 * (this.length + bytes));
    this.#buffer.copy(larger, 0, 0, this.length);
    this.#buffer = larger;
  }
}
