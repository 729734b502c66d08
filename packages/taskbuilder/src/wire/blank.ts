import type { Span } from '@paceline/mesos/wire';
import { copySpan, putVarint } from './bytes.js';

const ZERO = 0x30;
const NINE = 0x39;
const BILLION = 1e9;

/** The bytes of a value that differs from task to task. A template remembers where they go. */
export class Blank implements Span {
  bytes = Buffer.alloc(16);
  readonly start = 0;
  end = 0;
  #decimal = NaN;

  setSpan(span: Span): void {
    if (span.end - span.start > this.bytes.length) this.bytes = Buffer.alloc(span.end - span.start);
    this.end = copySpan(span, this.bytes, 0);
    this.#decimal = NaN;
  }

  setVarint(value: number): void {
    this.end = putVarint(value, this.bytes, 0);
    this.#decimal = NaN;
  }

  /** `value` is a safe integer, and not negative. `String(value)` would cost as much as the rest of a task. */
  setDecimal(value: number): void {
    const lastDigit = this.end > 0 ? (this.bytes[this.end - 1] as number) : NINE;
    if (value === this.#decimal + 1 && lastDigit !== NINE) {
      // Runs, instances and ports mostly count up by one.
      this.bytes[this.end - 1] = lastDigit + 1;
    } else {
      // Each half fits 32 bits, where division is quick.
      const high = Math.floor(value / BILLION);
      this.end = 0;
      if (high > 0) this.#appendDigits(high | 0, 1);
      this.#appendDigits((value - high * BILLION) | 0, high > 0 ? 9 : 1);
    }
    this.#decimal = value;
  }

  #appendDigits(value: number, minDigits: number): void {
    let digits = 1;
    for (let limit = 10; limit <= value; limit *= 10) digits++;
    const first = this.end;
    this.end += Math.max(digits, minDigits);
    for (let at = this.end - 1; at >= first; at--, value = (value / 10) | 0) this.bytes[at] = ZERO + (value % 10);
  }
}
