// Each quick structure must answer as the plain one does.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InstanceSet } from '../src/jobs/instance-set.js';
import { Progress } from '../src/jobs/progress.js';
import { EvenCheck } from '../src/placement/constraints/checks.js';
import { FitTree } from '../src/placement/fit-tree.js';

const SEEDED = { seed: 1, numRuns: 200 };
const listOf = <Item>(item: fc.Arbitrary<Item>) => fc.array(item, { size: 'medium' });

test('the fit tree finds what a sorted list would', () => {
  const sizes = fc.tuple(fc.nat(9), fc.nat(9));
  const change = fc.record({
    id: fc.nat(30),
    rank: fc.nat(5),
    sizes,
    isRemoval: fc.boolean(),
    least: sizes,
    isSearched: fc.boolean(),
  });
  const property = fc.property(listOf(change), (changes) => {
    const items = Array.from({ length: 31 }, (_, id) => ({ id }));
    const tree = new FitTree<{ id: number }>();
    const plain = new Map<number, (typeof changes)[number]>();
    for (const change of changes) {
      const { id, rank, sizes, isRemoval, least } = change;
      if (isRemoval) tree.delete(items[id]!);
      else tree.set(items[id]!, [rank, id], sizes);
      if (isRemoval) plain.delete(id);
      else plain.set(id, change);
      expect(tree.size).toBe(plain.size);
      if (!change.isSearched) continue;
      const isAccepted = (item: { id: number }) => item.id % 5 !== 0;
      const fitting = [...plain.values()]
        .filter((item) => isAccepted(item) && item.sizes.every((size, at) => size >= least[at]!))
        .sort((a, b) => a.rank - b.rank || a.id - b.id);
      expect(tree.find(least, isAccepted)?.id).toBe(fitting[0]?.id);
      expect(tree.find(least, isAccepted, true)?.id).toBe(fitting.at(-1)?.id);
      expect(tree.find(least, isAccepted, false, [rank, 0])?.id).toBe(fitting.find((item) => item.rank >= rank)?.id);
    }
  });
  fc.assert(property, SEEDED);
});

test('instance ranges hold what a set would', () => {
  const property = fc.property(listOf(fc.tuple(fc.nat(20), fc.boolean())), (changes) => {
    const ranges = new InstanceSet([[3, 6]]);
    const plain = new Set([3, 4, 5, 6]);
    for (const [number, isRemoval] of changes) {
      if (isRemoval) expect(ranges.delete(number)).toBe(plain.delete(number));
      else [ranges, plain].forEach((set) => set.add(number));
    }
    const members = ranges
      .toRanges()
      .flatMap(([begin, end]) => Array.from({ length: end - begin + 1 }, (_, at) => begin + at));
    expect(members).toEqual([...plain].sort((a, b) => a - b));
    expect([ranges.size, ranges.lowest]).toEqual([plain.size, members[0]]);
  });
  fc.assert(property, SEEDED);
});

test('progress read back from its pages tells what a map would', () => {
  const instances = [0, 1, 2, 63, 64, 65, 130, 1022, 1023, 1024, 5000];
  const change = fc.tuple(
    fc.constantFrom(...instances),
    fc.constantFrom('retry', 'retry', 'succeeded', 'failed'),
    fc.boolean(),
  );
  const property = fc.property(listOf(change), (changes) => {
    const pages = new Map<number, { page: number; marks: string }>();
    const plain = new Map<number, number | string>();
    let progress = new Progress();
    for (const [instance, event, isReloaded] of changes) {
      const before = plain.get(instance) ?? 0;
      if (typeof before === 'string') continue;
      if (event === 'retry') progress.spendRetry(instance);
      else progress.end(instance, event);
      plain.set(instance, event === 'retry' ? before + 1 : event);
      if (!isReloaded) continue;
      for (const page of progress.takeChanges()) pages.set(page.page, page);
      progress = new Progress([...pages.values()]);
    }
    for (const instance of instances) {
      expect(progress.outcomeOf(progress.lastAlike(instance))).toBe(progress.outcomeOf(instance));
    }
    for (const instance of instances)
      expect(progress.outcomeOf(instance) ?? progress.retriesSpentBy(instance)).toBe(plain.get(instance) ?? 0);
  });
  fc.assert(property, SEEDED);
});

test('GROUP_BY admits exactly the values with the fewest tasks', () => {
  const values = ['a', 'b', 'c'];
  const property = fc.property(listOf(fc.tuple(fc.constantFrom(...values), fc.boolean())), (changes) => {
    const check = new EvenCheck({ kind: 'even', field: 'rack', text: '', minValues: 1 });
    check.setValues(new Set(values));
    const counts: Record<string, number> = { a: 0, b: 0, c: 0 };
    for (const [value, isRemoval] of changes) {
      const change = isRemoval && counts[value]! > 0 ? -1 : 1;
      counts[value]! += change;
      check.count(value, change);
      const fewest = Math.min(...Object.values(counts));
      expect(values.filter((one) => check.allowance(one) > 0)).toEqual(values.filter((one) => counts[one] === fewest));
    }
  });
  fc.assert(property, SEEDED);
});
