import type { Span } from '@paceline/mesos/wire';
import { Blank } from './blank.js';
import { copySpan, putVarint } from './bytes.js';

/** A string, some of which may differ from task to task. */
export type Text = string | Blank | readonly (string | Blank)[];

/** A generated message's properties, in which blanks may stand for strings and numbers. 64-bit integers are numbers. */
export type Draft<Value> = Value extends string
  ? Text
  : Value extends number
    ? Value | Blank
    : Value extends { low: number; high: number }
      ? number
      : Value extends Uint8Array
        ? Value
        : { readonly [Key in keyof Value]: Draft<Value[Key]> };

/** Stands for a required id that is written later. The generated encoders cannot leave one out. */
export const OMITTED_ID = { value: new Blank() };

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

const MAX_NUMBER_BYTES = 10;
/** From this length on, a call into the runtime copies quicker than a loop. */
const LONG_RUN = 48;

/**
 * Writes protobuf into one growing buffer that it shares with nothing. The methods from `uint32` to `ldelim` are those
 * of protobufjs' writer, so the generated encoders can write here too, blanks included. No integer may be negative.
 */
export class Writer {
  /** Lower it to take back what was written since. */
  length = 0;
  #buffer: Buffer;
  #holes: Hole[] | undefined;
  readonly #forks: number[] = [];

  constructor(expectedBytes: number) {
    this.#buffer = Buffer.allocUnsafeSlow(expectedBytes);
  }

  finish(): Uint8Array {
    return new Uint8Array(this.#buffer.buffer, 0, this.length);
  }

  /** Starts a nested message. Pass what this returns to `close`. */
  open(tag: number): number {
    this.uint32(tag);
    return ++this.length;
  }

  close(start: number): void {
    const size = this.length - start;
    if (size < 128) this.#buffer[start - 1] = size;
    else this.#putLength(start, 1);
  }

  /** As `open`, for a message of 128 bytes or more, which then seldom has to move to make room for its length. */
  openLong(tag: number): number {
    this.uint32(tag);
    return (this.length += 2);
  }

  closeLong(start: number): void {
    this.#putLength(start, 2);
  }

  uint32(value: number | Blank): this {
    // After a tag, this leaves room for the length that `open`, `fork` or `string` skips.
    this.#reserve(MAX_NUMBER_BYTES);
    if (typeof value === 'number') this.length = putVarint(value, this.#buffer, this.length);
    else this.#blank(value);
    return this;
  }

  int32(value: number | Blank): this {
    return this.uint32(value);
  }

  int64(value: number | Blank): this {
    return this.uint32(value);
  }

  uint64(value: number | Blank): this {
    return this.uint32(value);
  }

  bool(value: boolean): this {
    return this.uint32(value ? 1 : 0);
  }

  double(value: number): this {
    this.#reserve(MAX_NUMBER_BYTES);
    this.length = this.#buffer.writeDoubleLE(value, this.length);
    return this;
  }

  string(text: Text): this {
    if (text === OMITTED_ID.value) {
      // Takes back the id's tag and length, and its value's tag.
      this.length -= 3;
      return this;
    }
    const start = ++this.length;
    if (typeof text === 'string' || text instanceof Blank) this.#part(text);
    else for (const part of text) this.#part(part);
    this.close(start);
    return this;
  }

  bytes(bytes: Uint8Array): this {
    this.uint32(bytes.length).raw(bytes);
    return this;
  }

  fork(): this {
    this.#forks.push(++this.length);
    return this;
  }

  ldelim(): this {
    const start = this.#forks.pop() as number;
    // An omitted id has been taken back, and needs no length.
    if (this.length >= start) this.close(start);
    return this;
  }

  /** Writes a message's fields with its generated encoder. */
  encode<Message>(type: { encode(message: Message, writer: never): unknown }, draft: NoInfer<Draft<Message>>): void {
    type.encode(draft as Message, this as never);
  }

  span(tag: number, span: Span): void {
    this.uint32(tag).uint32(span.end - span.start);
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
