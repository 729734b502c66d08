import type { Constraint } from '@paceline/jobspec';

/** The ways in which a task is counted. */
export const Tally = {
  /** Mesos holds it, or room is reserved for it. */
  live: 1,
  /** Its instance has not moved on, though it may be in doubt or stopping. */
  present: 2,
  /** Present, and neither stopping nor being replaced. */
  staying: 4,
  /** Staying, and not outdated. */
  current: 8,
  /** Listed in the endpoints. */
  serving: 16,
  /** It was serving when the master lost sight of it. */
  lostSight: 32,
  /** Present, and on its way out. */
  stopping: 64,
} as const;

/** A constraint with whatever it must count. */
export interface Check {
  readonly constraint: Constraint;
  /** Which tasks it counts; 0 for none. */
  readonly tally: number;
  count(value: string, change: number): void;
  /** How many more tasks may go at once where the field has this value. */
  allowance(value: string | undefined): number;
}

const MAX_REMEMBERED_MATCHES = 256;

function changeCount(counts: Map<string, number>, value: string, change: number): number {
  const count = (counts.get(value) ?? 0) + change;
  if (count === 0) counts.delete(value);
  else counts.set(value, count);
  return count;
}

function matchCheck(constraint: Constraint & { kind: 'match' }): Check {
  // Many agents share a value, and a pattern takes microseconds.
  const remembered = new Map<string | undefined, number>();
  return {
    constraint,
    tally: 0,
    count: () => undefined,
    allowance(value) {
      const allowance = remembered.get(value) ?? (constraint.admits(value) ? Infinity : 0);
      if (remembered.size < MAX_REMEMBERED_MATCHES) remembered.set(value, allowance);
      return allowance;
    },
  };
}

function limitCheck(constraint: Constraint & { kind: 'limit' }): Check {
  const counts = new Map<string, number>();
  return {
    constraint,
    tally: Tally.present,
    count: (value, change) => changeCount(counts, value, change),
    allowance: (value) => (value === undefined ? 0 : Math.max(0, constraint.maxPerValue - (counts.get(value) ?? 0))),
  };
}

/** Counts only current tasks, or a service could never leave the host or rack that it is drained from. */
function togetherCheck(constraint: Constraint): Check {
  const counts = new Map<string, number>();
  return {
    constraint,
    tally: Tally.current,
    count: (value, change) => changeCount(counts, value, change),
    allowance: (value) => (value !== undefined && (counts.size === 0 || counts.has(value)) ? Infinity : 0),
  };
}

/** Admits only the values with the fewest tasks, of those that usable agents have. */
export class EvenCheck implements Check {
  readonly constraint: Constraint & { kind: 'even' };
  readonly tally = Tally.staying;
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
    const count = changeCount(this.#counts, value, change);
    if (this.#valuesWithFewest === 0 || !this.#values.has(value)) return;
    if (count < this.#fewest) [this.#fewest, this.#valuesWithFewest] = [count, 1];
    else if (count === this.#fewest) this.#valuesWithFewest++;
    else if (count - change === this.#fewest) this.#valuesWithFewest--;
  }

  allowance(value: string | undefined): number {
    if (value === undefined) return 0;
    if (this.#valuesWithFewest === 0) this.#findFewest();
    const fewest = this.#values.size < this.constraint.minValues ? 0 : this.#fewest;
    return (this.#counts.get(value) ?? 0) <= fewest ? 1 : 0;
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

export function checkFor(constraint: Constraint): Check {
  switch (constraint.kind) {
    case 'match':
      return matchCheck(constraint);
    case 'limit':
      return limitCheck(constraint);
    case 'together':
      return togetherCheck(constraint);
    case 'even':
      return new EvenCheck(constraint);
  }
}
