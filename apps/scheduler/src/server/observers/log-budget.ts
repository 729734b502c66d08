/** Admits so many lines in a window and counts the rest. It reads no clock, since a storm asks it for every update. */
export class LogBudget {
  readonly #lines: number;
  readonly #windowMs: number;
  readonly #onLeftOut: (lines: number) => void;
  #asked = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(lines: number, windowMs: number, onLeftOut: (lines: number) => void) {
    this.#lines = lines;
    this.#windowMs = windowMs;
    this.#onLeftOut = onLeftOut;
  }

  admits(): boolean {
    if (this.#asked === 0) this.#timer = setTimeout(() => this.endWindow(), this.#windowMs).unref();
    return ++this.#asked <= this.#lines;
  }

  endWindow(): void {
    clearTimeout(this.#timer);
    if (this.#asked > this.#lines) this.#onLeftOut(this.#asked - this.#lines);
    this.#asked = 0;
  }
}
