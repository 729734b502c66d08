const GENERATION_SIZE = 100_000;

/** Remembers at least the latest 100,000 entries and at most twice that, however long the file is. */
export class RecentMap<Value> {
  #young = new Map<string, Value>();
  #old = new Map<string, Value>();

  get(key: string): Value | undefined {
    return this.#young.get(key) ?? this.#old.get(key);
  }

  set(key: string, value: Value): void {
    if (this.#young.size >= GENERATION_SIZE) [this.#old, this.#young] = [this.#young, new Map<string, Value>()];
    this.#young.set(key, value);
  }

  delete(key: string): void {
    this.#young.delete(key);
    this.#old.delete(key);
  }
}
