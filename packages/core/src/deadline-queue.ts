interface Entry<Item> {
  readonly dueAtMs: number;
  readonly order: number;
  readonly item: Item;
}

function isBefore<Item>(a: Entry<Item>, b: Entry<Item>): boolean {
  return a.dueAtMs < b.dueAtMs || (a.dueAtMs === b.dueAtMs && a.order < b.order);
}

/** Items by deadline, first come first served among equals. Nothing is cancelled: check an item when it falls due. */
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

  add(dueAtMs: number, item: Item): void {
    const heap = this.#heap;
    const entry = { dueAtMs, order: this.#added++, item };
    let at = heap.length;
    while (at > 0) {
      const parentAt = (at - 1) >> 1;
      const parent = heap[parentAt] as Entry<Item>;
      if (!isBefore(entry, parent)) break;
      heap[at] = parent;
      at = parentAt;
    }
    heap[at] = entry;
  }

  takeDue(nowMs: number): Item | undefined {
    const heap = this.#heap;
    const first = heap[0];
    if (!first || first.dueAtMs > nowMs) return undefined;
    const last = heap.pop() as Entry<Item>;
    if (last !== first) this.#sinkFromTop(last);
    return first.item;
  }

  clear(): void {
    this.#heap.length = 0;
  }

  #sinkFromTop(entry: Entry<Item>): void {
    const heap = this.#heap;
    let at = 0;
    for (let childAt = 1; childAt < heap.length; childAt = 2 * at + 1) {
      const right = heap[childAt + 1];
      if (right && isBefore(right, heap[childAt] as Entry<Item>)) childAt++;
      const child = heap[childAt] as Entry<Item>;
      if (!isBefore(child, entry)) break;
      heap[at] = child;
      at = childAt;
    }
    heap[at] = entry;
  }
}
