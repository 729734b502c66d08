// An unbroken stretch of one file of output, which can grow and shrink at both ends.
import { Terminal, type Line } from './terminal.js';

interface Part {
  readonly bytes: Uint8Array;
  readonly weight: number;
  /** The number of the line that it begins in. */
  line: number;
}

const [LINE_FEED, ESCAPE] = [0x0a, 0x1b];
/** A line or a change of colour costs the page about as much as this many characters. */
const BREAK_WEIGHT = 8;

export class Excerpt {
  /** Offsets in the file. */
  start: number;
  end: number;
  /** A line keeps its number whatever comes or goes before it, so this may be negative. */
  firstLine = 0;
  #parts: Part[] = [];
  #terminal = new Terminal();
  #decoder = new TextDecoder();

  constructor(offset: number) {
    this.start = this.end = offset;
  }

  get lines(): readonly Line[] {
    return this.#terminal.lines;
  }

  /** What it costs to keep and to draw, in characters. */
  get weight(): number {
    return this.#parts.reduce((sum, { weight }) => sum + weight, 0);
  }

  append(bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    const part = partOf(bytes);
    this.#parts.push(part);
    this.end += bytes.length;
    this.#draw(part);
  }

  /** All is drawn again, since a character, a line or a colour may have begun in what comes before. */
  prepend(earlier: readonly Uint8Array[]): void {
    const endLine = this.firstLine + this.lines.length;
    this.#parts.unshift(...earlier.map(partOf));
    for (const bytes of earlier) this.start -= bytes.length;
    this.#redraw();
    const shift = endLine - this.lines.length - this.firstLine;
    this.firstLine += shift;
    for (const part of this.#parts) part.line += shift;
  }

  /** Lets go of at least this much weight, if that leaves something. */
  dropStart(weight: number): void {
    for (const { bytes } of this.#parts.splice(0, countToDrop(this.#parts, weight))) this.start += bytes.length;
    this.firstLine += this.#terminal.forget((this.#parts[0]?.line ?? this.firstLine) - this.firstLine);
  }

  dropEnd(weight: number): void {
    const count = countToDrop(this.#parts.toReversed(), weight);
    if (count === 0) return;
    for (const { bytes } of this.#parts.splice(-count)) this.end -= bytes.length;
    this.#redraw();
  }

  #redraw(): void {
    [this.#terminal, this.#decoder] = [new Terminal(), new TextDecoder()];
    for (const part of this.#parts) this.#draw(part);
  }

  #draw(part: Part): void {
    part.line = this.firstLine + this.lines.length - 1;
    const isCut = part === this.#parts[0] && this.start > 0;
    this.#terminal.write(this.#decoder.decode(isCut ? fromCleanStart(part.bytes) : part.bytes, { stream: true }));
  }
}

function partOf(bytes: Uint8Array): Part {
  const weight = bytes.reduce((sum, byte) => sum + (byte === LINE_FEED || byte === ESCAPE ? BREAK_WEIGHT : 1), 0);
  return { bytes, weight, line: 0 };
}

function countToDrop(parts: readonly Part[], weight: number): number {
  let count = 0;
  for (let left = weight; left > 0 && count < parts.length - 1; count++) left -= parts[count]?.weight ?? 0;
  return count;
}

/** A line of up to this many bytes is left out if its start is missing. */
const MAX_CUT_LINE_BYTES = 4096;

/** Leaves out the rest of a line that was cut, or of a character if the line is long. */
function fromCleanStart(bytes: Uint8Array): Uint8Array {
  const nextLine = bytes.subarray(0, MAX_CUT_LINE_BYTES).indexOf(LINE_FEED) + 1;
  // Only a character's first byte is not of the form 10xxxxxx.
  const nextCharacter = bytes.findIndex((byte) => byte >> 6 !== 0b10);
  return bytes.subarray(nextLine || (nextCharacter < 0 ? bytes.length : nextCharacter));
}
