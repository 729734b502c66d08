const PAGE_SIZE = 32;

interface Page<Value> {
  readonly values: (Value | undefined)[];
  count: number;
}

/**
 * A map for whole numbers that mostly come in sequence, as runs and instances do. Neighbours share a page, so most
 * look-ups hash nothing, and a million entries need no table so large that growing it would hold the event loop.
 */
export class NumberMap<Value extends object> {
  size = 0;
  readonly #pages = new Map<number, Page<Value>>();
  #lastStart = NaN;
  #lastPage: Page<Value> | undefined = undefined;

  get(key: number): Value | undefined {
    return this.#turnTo(key)?.values[(key - this.#lastStart) | 0];
  }

  set(key: number, value: Value): void {
    let page = this.#turnTo(key);
    if (!page) {
      page = this.#lastPage = { values: new Array<Value | undefined>(PAGE_SIZE).fill(undefined), count: 0 };
      this.#pages.set(this.#lastStart, page);
    }
    const slot = (key - this.#lastStart) | 0;
    if (!page.values[slot]) {
      page.count++;
      this.size++;
    }
    page.values[slot] = value;
  }

  /** Returns whether it was there. */
  delete(key: number): boolean {
    const page = this.#turnTo(key);
    const slot = (key - this.#lastStart) | 0;
    if (!page?.values[slot]) return false;
    page.values[slot] = undefined;
    this.size--;
    if (--page.count === 0) {
      this.#pages.delete(this.#lastStart);
      this.#lastPage = undefined;
    }
    return true;
  }

  /** In no useful order. It visits each value that stays in the map, however the map changes meanwhile. */
  *values(): Generator<Value, undefined> {
    for (const { values } of this.#pages.values()) for (const value of values) if (value) yield value;
  }

  #turnTo(key: number): Page<Value> | undefined {
    if (!(key >= this.#lastStart && key < this.#lastStart + PAGE_SIZE)) {
      this.#lastStart = Math.floor(key / PAGE_SIZE) * PAGE_SIZE;
      this.#lastPage = this.#pages.get(this.#lastStart);
    }
    return this.#lastPage;
  }
}
