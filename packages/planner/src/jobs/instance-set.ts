import { countInRanges, rangesContain, searchRanges, type Range } from '@paceline/core';

/** A set of instance numbers, kept as ranges so that a million pending instances cost two numbers. */
export class InstanceSet {
  readonly #ranges: [number, number][];
  #size: number;

  constructor(ranges: readonly Range[] = []) {
    this.#ranges = ranges.map(([begin, end]) => [begin, end]);
    this.#size = countInRanges(ranges);
  }

  get size(): number {
    return this.#size;
  }

  get lowest(): number | undefined {
    return this.#ranges[0]?.[0];
  }

  get highest(): number | undefined {
    return this.#ranges.at(-1)?.[1];
  }

  /** The lowest from `first` upwards or, if there is none, of all. */
  nextFrom(first: number): number | undefined {
    const range = this.#ranges[searchRanges(this.#ranges, first)];
    return range ? Math.max(range[0], first) : this.lowest;
  }

  *[Symbol.iterator](): Generator<number> {
    for (const [begin, end] of this.#ranges) for (let number = begin; number <= end; number++) yield number;
  }

  set(value: number, isMember: boolean): void {
    if (isMember) this.add(value);
    else this.delete(value);
  }

  has(value: number): boolean {
    return rangesContain(this.#ranges, value);
  }

  toRanges(): Range[] {
    return this.#ranges.map(([begin, end]) => [begin, end]);
  }

  add(value: number): void {
    const at = searchRanges(this.#ranges, value);
    const before = at > 0 ? this.#ranges[at - 1] : undefined;
    const after = this.#ranges[at];
    if (after && after[0] <= value) return;
    this.#size++;
    if (before?.[1] === value - 1 && after?.[0] === value + 1) {
      before[1] = after[1];
      this.#ranges.splice(at, 1);
    } else if (before?.[1] === value - 1) before[1] = value;
    else if (after?.[0] === value + 1) after[0] = value;
    else this.#ranges.splice(at, 0, [value, value]);
  }

  /** Returns whether it was there. */
  delete(value: number): boolean {
    const at = searchRanges(this.#ranges, value);
    const range = this.#ranges[at];
    if (!range || range[0] > value) return false;
    this.#size--;
    if (range[0] === range[1]) this.#ranges.splice(at, 1);
    else if (range[0] === value) range[0]++;
    else if (range[1] === value) range[1]--;
    else this.#ranges.splice(at, 1, [range[0], value - 1], [value + 1, range[1]]);
    return true;
  }
}
