import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { countInRanges, DeadlineQueue, mergeRanges, rangesContain, ShardedMap } from '@paceline/core';

const SEEDED = { seed: 20261225, numRuns: 200 };

describe('merged ranges', () => {
  it('hold the same numbers as a plain set, in as few ranges as can be', () => {
    const range = fc.tuple(fc.nat(60), fc.nat(6)).map(([begin, more]) => [begin, begin + more]);
    const property = fc.property(fc.array(range), (ranges) => {
      const all = [...Array(70).keys()];
      const inside = all.filter((value) => ranges.some(([begin, end]) => begin <= value && value <= end));
      const merged = mergeRanges(ranges);
      expect(all.filter((value) => rangesContain(merged, value))).toEqual(inside);
      expect(countInRanges(merged)).toBe(inside.length);
      expect(merged).toHaveLength(inside.filter((value) => !inside.includes(value - 1)).length);
    });
    fc.assert(property, SEEDED);
  });
});

describe('a deadline queue', () => {
  it('forgets what is removed, even twice, and keeps the rest in order', () => {
    const entries = fc.array(fc.record({ dueAtMs: fc.nat(20), isRemoved: fc.boolean() }), {
      maxLength: 100,
      size: 'max',
    });
    const property = fc.property(entries, (items) => {
      const queue = new DeadlineQueue();
      const removed = items.map((item) => queue.add(item.dueAtMs, item)).filter(({ item }) => item.isRemoved);
      for (const deadline of [...removed, ...removed]) queue.remove(deadline);
      const taken = Array.from({ length: queue.size }, () => items.indexOf(queue.takeDue(Infinity)));
      const kept = items.filter(({ isRemoved }) => !isRemoved).sort((a, b) => a.dueAtMs - b.dueAtMs);
      expect(taken).toEqual(kept.map((item) => items.indexOf(item)));
    });
    fc.assert(property, SEEDED);
  });

  it('gives what is due in the order of a stable sort', () => {
    const property = fc.property(fc.array(fc.nat(20), { maxLength: 100, size: 'max' }), fc.nat(20), (times, nowMs) => {
      const queue = new DeadlineQueue();
      const items = times.map((dueAtMs, order) => ({ dueAtMs, order }));
      for (const item of items) queue.add(item.dueAtMs, item);
      const taken = [];
      for (let item = queue.takeDue(nowMs); item; item = queue.takeDue(nowMs)) taken.push(item);
      expect(taken).toEqual(items.filter(({ dueAtMs }) => dueAtMs <= nowMs).sort((a, b) => a.dueAtMs - b.dueAtMs));
      expect(queue.nextDueAtMs).toBe(Math.min(...times.filter((dueAtMs) => dueAtMs > nowMs)));
    });
    fc.assert(property, SEEDED);
  });
});

describe('a sharded map', () => {
  it('answers as a map does', () => {
    const key = fc.oneof(
      fc.nat(9).map((n) => `web-${n * 9000}`),
      fc.string({ maxLength: 1 }),
    );
    const property = fc.property(fc.array(fc.tuple(key, fc.option(fc.nat())), { size: 'medium' }), (changes) => {
      const [sharded, plain] = [new ShardedMap(), new Map()];
      for (const [key, value] of changes) {
        if (value === null) expect(sharded.delete(key)).toBe(plain.delete(key));
        else for (const map of [sharded, plain]) map.set(key, value);
        expect([sharded.size, sharded.get(key)]).toEqual([plain.size, plain.get(key)]);
      }
      expect([...sharded.values()].sort()).toEqual([...plain.values()].sort());
    });
    fc.assert(property, SEEDED);
  });
});
