import type { Constraint } from '@paceline/jobspec';
import { addCount, Counted } from '../../tasks/counted.js';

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
  /** Once the job has waited for long: the values that have had room lately. */
  #withRoom: { has(value: string): boolean } | undefined;
  /** The values that hold the others back. They are found with `#fewest`. */
  #binding: ReadonlySet<string> = this.#values;
  #fewest = 0;
  /** At 0, `#fewest` is counted again. That happens once in a round over all values. */
  #valuesWithFewest = 0;

  constructor(constraint: Constraint & { kind: 'even' }) {
    this.constraint = constraint;
  }

  get goesByRoom(): boolean {
    return this.#withRoom !== undefined;
  }

  /** The constraint's count then keeps a value without room binding. */
  get isShortOfValuesWithRoom(): boolean {
    const withRoom = this.#withRoom;
    return !!withRoom && [...this.#values].filter((value) => withRoom.has(value)).length < this.constraint.minValues;
  }

  setValues(values: ReadonlySet<string>): void {
    this.#values = values;
    this.#valuesWithFewest = 0;
  }

  /** Call again whenever they change. */
  setValuesWithRoom(values: { has(value: string): boolean } | undefined): void {
    this.#withRoom = values;
    this.#valuesWithFewest = 0;
  }

  count(value: string, change: number): void {
    const count = addCount(this.#counts, value, change);
    if (this.#valuesWithFewest === 0 || !this.#binding.has(value)) return;
    if (count < this.#fewest) [this.#fewest, this.#valuesWithFewest] = [count, 1];
    else if (count === this.#fewest) this.#valuesWithFewest++;
    else if (count - change === this.#fewest) this.#valuesWithFewest--;
  }

  allowance(value: string | undefined, freed?: string): number {
    if (value === undefined) return 0;
    if (this.#valuesWithFewest === 0) this.#findFewest();
    const countAt = (one: string): number => (this.#counts.get(one) ?? 0) - Number(one === freed);
    const fewest =
      freed !== undefined && this.#binding.has(freed) ? Math.min(this.#fewest, countAt(freed)) : this.#fewest;
    return countAt(value) <= (this.#values.size < this.constraint.minValues ? 0 : fewest) ? 1 : 0;
  }

  #findFewest(): void {
    this.#binding = this.#findBinding();
    this.#fewest = Infinity;
    for (const value of this.#binding) {
      const count = this.#counts.get(value) ?? 0;
      if (count < this.#fewest) [this.#fewest, this.#valuesWithFewest] = [count, 0];
      if (count === this.#fewest) this.#valuesWithFewest++;
    }
    // With no value to count, each agent that is looked at would start another round.
    this.#valuesWithFewest ||= Infinity;
  }

  /** If too few have room for the constraint's count, those with the most tasks make up the number. */
  #findBinding(): ReadonlySet<string> {
    const withRoom = this.#withRoom;
    if (!withRoom) return this.#values;
    const values = [...this.#values];
    const binding = values.filter((value) => withRoom.has(value));
    const missing = this.constraint.minValues - binding.length;
    const full = missing > 0 ? values.filter((value) => !withRoom.has(value)) : [];
    full.sort((a, b) => (this.#counts.get(b) ?? 0) - (this.#counts.get(a) ?? 0));
    return new Set([...binding, ...full.slice(0, missing)]);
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
