// Of one agent's tasks, the best set that covers what is lacking: the lowest priority, the fewest, the youngest.
import { isBefore } from '../fit-tree.js';

/** Finding the fewest is a hard problem. After this many tries the best set so far stands, which has no needless task. */
const MAX_TRIES = 300;

/** The victims together may take no more of it than is `left`. */
export interface Budget {
  left: number;
}

/** Tasks that differ only in their age. */
export interface Kind<Victim> {
  readonly priority: number;
  /** What one frees of each thing that is lacking. */
  readonly gains: readonly number[];
  readonly costs: readonly (readonly [budget: Budget, each: number])[];
  /** The youngest first. */
  readonly tasks: Victim[];
}

export interface Choice<Victim> {
  readonly victims: readonly Victim[];
  /** Lower is better: the highest priority among them, their count, and then what breaks ties. */
  readonly rank: readonly number[];
}

type Taken<Victim> = readonly (readonly [kind: Kind<Victim>, count: number])[];

const less = (lacking: readonly number[], { gains }: Kind<unknown>, count: number): number[] =>
  lacking.map((amount, at) => amount - count * (gains[at] ?? 0));

const isCovered = (lacking: readonly number[]): boolean => lacking.every((amount) => amount <= 0);

/** More than this would add nothing, or pass a budget. */
function mostOf({ gains, costs, tasks }: Kind<unknown>, lacking: readonly number[]): number {
  const useful = Math.max(0, ...gains.map((gain, at) => (gain > 0 ? Math.ceil((lacking[at] ?? 0) / gain) : 0)));
  return Math.min(useful, tasks.length, ...costs.map(([{ left }, each]) => Math.floor(left / each)));
}

/** `lacking` is what is left with all of them taken, so none of it is above 0. */
function choiceOf<Victim extends { run: number }>(taken: Taken<Victim>, lacking: readonly number[]): Choice<Victim> {
  const victims: Victim[] = [];
  let [highest, sum] = [-Infinity, 0];
  for (const [kind, most] of taken.toSorted(([a], [b]) => b.priority - a.priority)) {
    let count = most;
    for (; count > 0 && isCovered(less(lacking, kind, -1)); count--) lacking = less(lacking, kind, -1);
    if (count > 0) highest = Math.max(highest, kind.priority);
    sum += kind.priority * count;
    for (const task of kind.tasks.slice(0, count)) victims.push(task);
  }
  const oldestRun = victims.reduce((lowest, { run }) => Math.min(lowest, run), Infinity);
  return { victims, rank: [highest, victims.length, sum, -oldestRun] };
}

function bestAmong<Victim extends { run: number }>(
  kinds: readonly Kind<Victim>[],
  lackingAtFirst: readonly number[],
): Choice<Victim> | undefined {
  let best: Choice<Victim> | undefined;
  let triesLeft = MAX_TRIES + kinds.length;
  const extend = (taken: Taken<Victim>, size: number, lacking: readonly number[], from: number): void => {
    if (isCovered(lacking)) {
      const choice = choiceOf(taken, lacking);
      if (!best || isBefore(choice.rank, best.rank)) best = choice;
      return;
    }
    for (let at = from, kind; (kind = kinds[at]) && triesLeft-- > 0; at++) {
      const most = Math.min(mostOf(kind, lacking), (best?.victims.length ?? Infinity) - size);
      for (let count = most; count > 0 && triesLeft > 0; count--) {
        for (const [budget, each] of kind.costs) budget.left -= each * count;
        extend([...taken, [kind, count]], size + count, less(lacking, kind, count), at + 1);
        for (const [budget, each] of kind.costs) budget.left += each * count;
      }
    }
  };
  extend([], 0, lackingAtFirst, 0);
  return best;
}

export function chooseVictims<Victim extends { run: number }>(
  kinds: readonly Kind<Victim>[],
  lacking: readonly number[],
): Choice<Victim> | undefined {
  const worthOf = ({ gains }: Kind<Victim>): number =>
    lacking.reduce((sum, amount, at) => sum + (amount > 0 ? Math.min(1, (gains[at] ?? 0) / amount) : 0), 0);
  const sorted = kinds
    .map((kind) => ({ kind, most: mostOf(kind, lacking), worth: worthOf(kind), run: kind.tasks[0]?.run ?? 0 }))
    .filter(({ most }) => most > 0)
    .sort((a, b) => b.worth - a.worth || a.kind.priority - b.kind.priority || b.run - a.run);
  let rest = lacking;
  const rising = sorted.toSorted((a, b) => a.kind.priority - b.kind.priority);
  for (const [at, { kind, most }] of rising.entries()) {
    rest = less(rest, kind, most);
    if (!isCovered(rest) || rising[at + 1]?.kind.priority === kind.priority) continue;
    const allowed = sorted.map((one) => one.kind).filter(({ priority }) => priority <= kind.priority);
    const best = bestAmong(allowed, lacking);
    if (best) return best;
  }
  return undefined;
}
