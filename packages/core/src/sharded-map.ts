/**
 * Keys that are counted up, such as instance numbers and the ends of task ids, fill one shard after another.
 * Any other key works too, and is only spread less well.
 */
function shardOf(key: string | number): number {
  if (typeof key === 'number') return (key >> 14) & 255;
  const { length } = key;
  return length < 6 ? 0 : ((key.charCodeAt(length - 6) & 15) << 4) | (key.charCodeAt(length - 5) & 15);
}

/**
 * A map for a million entries. A `Map` is rebuilt at once whenever it doubles or halves, which at that size holds the
 * event loop for a tenth of a second. The order of `values` is not that of insertion.
 */
export class ShardedMap<Key extends string | number, Value> {
  readonly #shards: (Map<Key, Value> | undefined)[] = [];
  #size = 0;

  get size(): number {
    return this.#size;
  }

  get(key: Key): Value | undefined {
    return this.#size === 0 ? undefined : this.#shards[shardOf(key)]?.get(key);
  }

  set(key: Key, value: Value): void {
    const shard = (this.#shards[shardOf(key)] ??= new Map<Key, Value>());
    const before = shard.size;
    this.#size += shard.set(key, value).size - before;
  }

  /** Returns whether it was there. */
  delete(key: Key): boolean {
    const wasThere = this.#size > 0 && this.#shards[shardOf(key)]?.delete(key) === true;
    if (wasThere) this.#size--;
    return wasThere;
  }

  clear(): void {
    this.#shards.length = this.#size = 0;
  }

  *values(): Generator<Value, undefined> {
    for (const shard of this.#shards) if (shard) yield* shard.values();
  }
}
