/** What one owner keeps about each job or agent. It is made when it is first asked for, and goes with its key. */
export class Attached<Key extends object, Value extends object> {
  readonly #values = new WeakMap<Key, Value>();
  readonly #make: (key: Key) => Value;
  /** Each task asks several times, and mostly about the same job and agent as the task before it. */
  #lastKey: Key | undefined = undefined;
  #lastValue: Value | undefined = undefined;

  constructor(make: (key: Key) => Value) {
    this.#make = make;
  }

  of(key: Key): Value {
    return key === this.#lastKey ? (this.#lastValue as Value) : this.#turnTo(key);
  }

  #turnTo(key: Key): Value {
    let value = this.#values.get(key);
    if (!value) this.#values.set(key, (value = this.#make(key)));
    this.#lastKey = key;
    return (this.#lastValue = value);
  }
}
