// Arithmetic on instance numbers, at the cost of their ranges and not of their number.
import { mergeRanges, searchRanges, type Range } from '@paceline/core';

export function rangesOf(numbers: readonly number[]): readonly Range[] {
  return mergeRanges(numbers.map((number) => [number, number]));
}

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

/** The same for one number. It makes no new range for the others, since an update does this for each instance. */
export function withoutNumber(ranges: readonly Range[], number: number): readonly Range[] {
  const at = searchRanges(ranges, number);
  return ranges.toSpliced(at, 1, ...subtractRanges(ranges.slice(at, at + 1), [[number, number]]));
}

export function intersectRanges(a: readonly Range[], b: readonly Range[]): Range[] {
  return subtractRanges(a, subtractRanges(a, b));
}

/** The lowest number that only one of the two has. */
export function firstDifference(a: readonly Range[], b: readonly Range[]): number {
  let at = 0;
  while (at < a.length && a[at]?.[0] === b[at]?.[0] && a[at]?.[1] === b[at]?.[1]) at++;
  const [[beginA, endA], [beginB, endB]] = [a[at] ?? [Infinity, 0], b[at] ?? [Infinity, 0]];
  return beginA === beginB ? Math.min(endA, endB) + 1 : Math.min(beginA, beginB);
}

export function lowest(numbers: readonly Range[], count: number): readonly Range[] {
  const kept: Range[] = [];
  let left = count;
  for (const [begin, end] of numbers) {
    if (left === 0) break;
    const taken = Math.min(left, end - begin + 1);
    kept.push([begin, begin + taken - 1]);
    left -= taken;
  }
  return kept;
}
