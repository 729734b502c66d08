// Arithmetic on instance numbers, at the cost of their ranges and not of their number.
import { searchRanges, type Range } from '@paceline/core';

export function subtractRanges(from: readonly Range[], removed: readonly Range[]): Range[] {
  const left: Range[] = [];
  for (const [begin, end] of from) {
    let next = begin;
    for (let at = searchRanges(removed, begin); next <= end; at++) {
      const [gapBegin, gapEnd] = removed[at] ?? [Infinity, Infinity];
      if (gapBegin > next) left.push([next, Math.min(end, gapBegin - 1)]);
      next = gapEnd + 1;
    }
  }
  return left;
}

export function intersectRanges(a: readonly Range[], b: readonly Range[]): Range[] {
  return subtractRanges(a, subtractRanges(a, b));
}
