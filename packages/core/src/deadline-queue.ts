/** An item's place in a `DeadlineQueue`. */
export interface Deadline<Item> {
  readonly dueAtMs: number;
  readonly item: Item;
}

interface Entry<Item> extends Deadline<Item> {
  readonly order: number;
  heapIndex: number;
}

function isBefore<Item>(a: Entry<Item>, b: Entry<Item>): boolean {
  return a.dueAtMs < b.dueAtMs || (a.dueAtMs === b.dueAtMs && a.order < b.order);
}

/** Items by deadline, first come first served among equals. */
export class DeadlineQueue<Item> {
  readonly #heap: Entry<Item>[] = [];
  #added = 0;

  get size(): number {
    return this.#heap.length;
  }

  /** Infinity when empty. */
  get nextDueAtMs(): number {
    return this.#heap[0]?.dueAtMs ?? Infinity;
  }

  add(dueAtMs: number, item: Item): Deadline<Item> {
    const entry = { dueAtMs, order: this.#added++, item, heapIndex: this.#heap.length };
    this.#place(entry, entry.heapIndex);
    return entry;
  }

  /** It does nothing for one that has been taken or removed. */
  remove(deadline: Deadline<Item>): void {
    const { heapIndex } = deadline as Entry<Item>;
    if (this.#heap[heapIndex] !== deadline) return;
    const last = this.#heap.pop();
    if (last && last !== deadline) this.#place(last, heapIndex);
  }

  takeDue(nowMs: number): Item | undefined {
    const first = this.#heap[0];
    if (!first || first.dueAtMs > nowMs) return undefined;
    this.remove(first);
    return first.item;
  }

  clear(): void {
    this.#heap.length = 0;
  }

  /** Fills a gap in the heap with the entry, which then rises or sinks to where it belongs. */
  #place(entry: Entry<Item>, gap: number): void {
    const heap = this.#heap;
    let at = gap;
    for (;;) {
      const parent = at > 0 ? heap[(at - 1) >> 1] : undefined;
      const left = heap[2 * at + 1];
      const right = heap[2 * at + 2];
      const child = left && right && isBefore(right, left) ? right : left;
      const other = parent && isBefore(entry, parent) ? parent : child && isBefore(child, entry) ? child : undefined;
      if (!other) break;
      heap[at] = other;
      [other.heapIndex, at] = [at, other.heapIndex];
    }
    heap[at] = entry;
    entry.heapIndex = at;
  }
}
