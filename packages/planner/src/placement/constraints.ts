import type { Constraint } from '@paceline/jobspec';
import { addCount, Counted } from '../tasks/counted.js';

/** A constraint with whatever it must count. */
export interface Check {
  readonly constraint: Constraint;
  /** The `Counted` flag of the tasks that it counts; 0 for none. */
  readonly counts: number;
  count(value: string, change: number): void;
  /** How many more tasks may go at once where the field has this value, with one task less at `freed`. */
  allowance(value: string | undefined, freed?: string): number;
}

const MAX_REMEMBERED_MATCHES = 256;

function matchCheck(constraint: Constraint & { kind: 'match' }): Check {
  // Many agents share a value, and a pattern takes microseconds.
  const remembered = new Map<string | undefined, number>();
  return {
    constraint,
    counts: 0,
    count: () => undefined,
    allowance(value) {
      const known = remembered.get(value);
      if (known !== undefined) return known;
      const allowance = constraint.admits(value) ? Infinity : 0;
      if (remembered.size < MAX_REMEMBERED_MATCHES) remembered.set(value, allowance);
      return allowance;
    },
  };
}

function limitCheck(constraint: Constraint & { kind: 'limit' }): Check {
  const counts = new Map<string, number>();
  return {
    constraint,
    counts: Counted.present,
    count: (value, change) => addCount(counts, value, change),
    allowance: (value, freed) =>
      value === undefined
        ? 0
        : Math.max(0, constraint.maxPerValue - (counts.get(value) ?? 0) + Number(value === freed)),
  };
}

/** Counts only current tasks, or a service could never leave the host or rack that it is drained from. */
function togetherCheck(constraint: Constraint, isHeldBack: boolean): Check {
  const counts = new Map<string, number>();
  return {
    constraint,
    counts: isHeldBack ? Counted.heldBack : Counted.current,
    count: (value, change) => addCount(counts, value, change),
    allowance: (value) => (value !== undefined && (counts.size === 0 || counts.has(value)) ? Infinity : 0),
  };
}

/** Admits only the values with the fewest tasks, of those that usable agents have. */
export class EvenCheck implements Check {
  readonly constraint: Constraint & { kind: 'even' };
  readonly counts = Counted.staying;
  readonly #counts = new Map<string, number>();
  #values: ReadonlySet<string> = new Set();
  #fewest = 0;
  /** At 0, `#fewest` is counted again. That happens once in a round over all values. */
  #valuesWithFewest = 0;

  constructor(constraint: Constraint & { kind: 'even' }) {
    this.constraint = constraint;
  }

  setValues(values: ReadonlySet<string>): void {
    this.#values = values;
    this.#valuesWithFewest = 0;
  }

  count(value: string, change: number): void {
    const count = addCount(this.#counts, value, change);
    if (this.#valuesWithFewest === 0 || !this.#values.has(value)) return;
    if (count < this.#fewest) [this.#fewest, this.#valuesWithFewest] = [count, 1];
    else if (count === this.#fewest) this.#valuesWithFewest++;
    else if (count - change === this.#fewest) this.#valuesWithFewest--;
  }

  allowance(value: string | undefined, freed?: string): number {
    if (value === undefined) return 0;
    if (this.#valuesWithFewest === 0) this.#findFewest();
    const countAt = (one: string): number => (this.#counts.get(one) ?? 0) - Number(one === freed);
    const fewest =
      freed !== undefined && this.#values.has(freed) ? Math.min(this.#fewest, countAt(freed)) : this.#fewest;
    return countAt(value) <= (this.#values.size < this.constraint.minValues ? 0 : fewest) ? 1 : 0;
  }

  #findFewest(): void {
    this.#fewest = Infinity;
    for (const value of this.#values) {
      const count = this.#counts.get(value) ?? 0;
      if (count < this.#fewest) [this.#fewest, this.#valuesWithFewest] = [count, 0];
      if (count === this.#fewest) this.#valuesWithFewest++;
    }
  }
}

export function checkFor(constraint: Constraint, isHeldBack = false): Check {
  switch (constraint.kind) {
    case 'match':
      return matchCheck(constraint);
    case 'limit':
      return limitCheck(constraint);
    case 'together':
      return togetherCheck(constraint, isHeldBack);
    case 'even':
      return new EvenCheck(constraint);
  }
}
