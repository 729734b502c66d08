const digitOf = (key: string, fromEnd: number): number => key.charCodeAt(key.length - fromEnd) & 15;

/**
 * Goes by the last three digits, as of an instance number or a task id. Any other key works too.
 * The square root gives the shards different sizes, so that they do not all resize at the same moment.
 */
function shardOf(key: string): number {
  const digits = 100 * digitOf(key, 3) + 10 * digitOf(key, 2) + digitOf(key, 1);
  return Math.floor(Math.sqrt(digits));
}

/**
 * A map for a million entries. A `Map` is rebuilt at once whenever it doubles or halves, which at that size holds the
 * event loop for a tenth of a second. The order of `values` is not that of insertion.
 */
export class ShardedMap<Value> {
  readonly #shards: (Map<string, Value> | undefined)[] = [];
  #size = 0;

  get size(): number {
    return this.#size;
  }

  get(key: string): Value | undefined {
    return this.#size === 0 ? undefined : this.#shards[shardOf(key)]?.get(key);
  }

  set(key: string, value: Value): void {
    const shard = (this.#shards[shardOf(key)] ??= new Map<string, Value>());
    const before = shard.size;
    this.#size += shard.set(key, value).size - before;
  }

  /** Returns whether it was there. */
  delete(key: string): boolean {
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
