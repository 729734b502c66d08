import { printBytes, printJson } from '../../common/output.js';

const LINE_END = 0x0a;
/** A line that has not ended by then is printed in pieces. */
const MAX_HELD_BYTES = 1024 * 1024;

/** Prints one task's output in whole lines, each marked with its instance, so that those of several tasks never mix. */
export class MarkedLines {
  readonly #task: { readonly instance: number; readonly taskId: string };
  readonly #isJson: boolean;
  /** The start of a line whose end has not come yet, and where it lies in the file. */
  #held: Buffer = Buffer.alloc(0);
  #offset = 0;

  constructor(instance: number, taskId: string, isJson: boolean) {
    this.#task = { instance, taskId };
    this.#isJson = isJson;
  }

  add(offset: number, bytes: Buffer): void {
    // The file was rotated, or this is its first part.
    if (offset !== this.#offset + this.#held.length) {
      this.flush();
      this.#offset = offset;
    }
    this.#held = Buffer.concat([this.#held, bytes]);
    this.#print(this.#held.lastIndexOf(LINE_END) + 1);
    if (this.#held.length < MAX_HELD_BYTES) return;
    // The last character may be incomplete, so it stays. Only its first byte is not of the form 10xxxxxx.
    const lastCharacter = this.#held.subarray(-4).findLastIndex((byte) => byte >> 6 !== 0b10);
    this.#print(this.#held.length - 4 + lastCharacter);
  }

  flush(): void {
    this.#print(this.#held.length);
  }

  #print(length: number): void {
    const mark = Buffer.from(`[${this.#task.instance}] `);
    const output: Buffer[] = [];
    for (let start = 0; start < length;) {
      const end = this.#held.indexOf(LINE_END, start) + 1 || length;
      const line = this.#held.subarray(start, end);
      if (this.#isJson) printJson({ ...this.#task, offset: this.#offset + start, text: line.toString() }, 'one-line');
      else output.push(mark, line, ...(line.at(-1) === LINE_END ? [] : [Buffer.of(LINE_END)]));
      start = end;
    }
    // A copy, which lets go of the rest of the part.
    this.#held = Buffer.from(this.#held.subarray(length));
    this.#offset += length;
    if (output.length > 0) printBytes(Buffer.concat(output));
  }
}
