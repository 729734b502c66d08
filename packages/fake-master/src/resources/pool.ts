import type { Resource } from '../wire/messages.js';
import { kindOf, type Kind } from './kind.js';
import { covers, difference, NO_RANGES, union, type Ranges } from './ranges.js';

const NO_ITEMS: readonly string[] = [];

/** A quantity of one kind. Of the three measures, only that of the kind's type is ever filled. */
export interface Amount {
  readonly kind: Kind;
  thousandths: number;
  ranges: Ranges;
  items: readonly string[];
}

export function thousandthsOf(value: number): number {
  return Math.round(value * 1000);
}

/** The resource must have been decoded, and have valid syntax. */
export function amountOf(resource: Resource): Amount {
  let ranges = NO_RANGES;
  if (resource.ranges?.range) {
    for (const { begin, end } of resource.ranges.range) ranges = union(ranges, [begin.toNumber(), end.toNumber()]);
  }
  return {
    kind: kindOf(resource),
    thousandths: resource.scalar ? thousandthsOf(resource.scalar.value) : 0,
    ranges,
    items: resource.set?.item ?? NO_ITEMS,
  };
}

function isEmpty({ thousandths, ranges, items }: Amount): boolean {
  return thousandths <= 0 && ranges.length === 0 && items.length === 0;
}

/** A bag of resources, with Mesos' arithmetic. */
export class Pool {
  readonly amounts: Amount[];

  constructor(amounts: Amount[] = []) {
    this.amounts = amounts;
  }

  static of(resources: readonly Resource[] | null | undefined): Pool {
    const pool = new Pool();
    for (const resource of resources ?? []) pool.addAmount(amountOf(resource));
    return pool;
  }

  /** The sum of the amounts. It may hold the list itself, so neither it nor they may be changed. */
  static sharing(amounts: Amount[]): Pool {
    const pool = new Pool(amounts);
    const isSum = amounts.every((amount, index) => !isEmpty(amount) && pool.#indexOf(amount.kind) === index);
    return isSum ? pool : new Pool().add(pool);
  }

  /** A copy, of everything or of the kinds that are wanted. */
  copy(isWanted?: (kind: Kind) => boolean): Pool {
    const amounts: Amount[] = [];
    for (const { kind, thousandths, ranges, items } of this.amounts) {
      if (!isWanted || isWanted(kind)) amounts.push({ kind, thousandths, ranges, items });
    }
    return new Pool(amounts);
  }

  contains(other: Pool): boolean {
    for (const wanted of other.amounts) {
      const held = this.#find(wanted.kind);
      if (!held || held.thousandths < wanted.thousandths) return false;
      if (wanted.kind.isIndivisible && held.thousandths !== wanted.thousandths) return false;
      if (wanted.ranges.length > 0 && !covers(held.ranges, wanted.ranges)) return false;
      if (wanted.items.length > 0 && !wanted.items.every((item) => held.items.includes(item))) return false;
    }
    return true;
  }

  equals(other: Pool): boolean {
    return this.contains(other) && other.contains(this);
  }

  /** Describes its volumes as `original` does. A task may give a volume another path, which is not kept. */
  restoreVolumes(original: Pool): void {
    const { amounts } = this;
    for (let index = 0; index < amounts.length; index++) {
      const amount = amounts[index] as Amount;
      if (amount.kind.disk) amounts[index] = { ...amount, kind: (original.#find(amount.kind) ?? amount).kind };
    }
  }

  add(other: Pool): this {
    for (const amount of other.amounts) this.addAmount(amount);
    return this;
  }

  subtract(other: Pool): this {
    for (const amount of other.amounts) this.#subtractAmount(amount);
    return this;
  }

  /** Like `subtract`, but shared volumes stay, since they can be used and offered again. */
  take(other: Pool): this {
    for (const amount of other.amounts) if (!amount.kind.isShared) this.#subtractAmount(amount);
    return this;
  }

  /** Undoes `take`. */
  giveBack(other: Pool): this {
    for (const amount of other.amounts) if (!amount.kind.isShared) this.addAmount(amount);
    return this;
  }

  /** The sum of a scalar over all its kinds. */
  thousandthsOf(name: string): number {
    let sum = 0;
    for (const { kind, thousandths } of this.amounts) if (kind.name === name) sum += thousandths;
    return sum;
  }

  addAmount(amount: Amount): void {
    if (isEmpty(amount)) return;
    const { kind, thousandths, ranges, items } = amount;
    const held = this.#find(kind);
    if (!held) this.amounts.push({ kind, thousandths, ranges, items });
    else if (ranges.length > 0) held.ranges = union(held.ranges, ranges);
    else if (items.length > 0) held.items = [...new Set([...held.items, ...items])];
    else if (!kind.isShared) held.thousandths += thousandths;
  }

  #subtractAmount({ kind, thousandths, ranges, items }: Amount): void {
    const held = this.#find(kind);
    if (!held || (kind.isIndivisible && held.thousandths !== thousandths)) return;
    if (ranges.length > 0) held.ranges = difference(held.ranges, ranges);
    else if (items.length > 0) held.items = held.items.filter((item) => !items.includes(item));
    else held.thousandths -= thousandths;
    if (isEmpty(held)) this.amounts.splice(this.amounts.indexOf(held), 1);
  }

  #find(kind: Kind): Amount | undefined {
    const index = this.#indexOf(kind);
    return index < 0 ? undefined : this.amounts[index];
  }

  #indexOf(wanted: Kind): number {
    const { amounts } = this;
    for (let index = 0; index < amounts.length; index++) {
      const { kind } = amounts[index] as Amount;
      if (kind === wanted || (kind.keyHash === wanted.keyHash && kind.key === wanted.key)) return index;
    }
    return -1;
  }
}
