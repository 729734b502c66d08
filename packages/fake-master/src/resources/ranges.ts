/** Inclusive bounds in turn, `[begin, end, begin, end…]`, sorted, with no two ranges touching. */
export type Ranges = readonly number[];

export const NO_RANGES: Ranges = [];

export function pairsOf(ranges: Ranges): [begin: number, end: number][] {
  const pairs: [number, number][] = [];
  for (let at = 0; at < ranges.length; at += 2) pairs.push([ranges[at] as number, ranges[at + 1] as number]);
  return pairs;
}

export function countOf(ranges: Ranges): number {
  return pairsOf(ranges).reduce((count, [begin, end]) => count + end - begin + 1, 0);
}

export function union(left: Ranges, right: Ranges): Ranges {
  if (left.length === 0) return right;
  const merged: number[] = [];
  let leftAt = 0;
  let rightAt = 0;
  while (leftAt < left.length || rightAt < right.length) {
    const isLeft =
      rightAt === right.length || (leftAt < left.length && (left[leftAt] as number) <= (right[rightAt] as number));
    const begin = (isLeft ? left[leftAt++] : right[rightAt++]) as number;
    const end = (isLeft ? left[leftAt++] : right[rightAt++]) as number;
    const last = merged.length - 1;
    if (last < 0 || begin > (merged[last] as number) + 1) merged.push(begin, end);
    else if (end > (merged[last] as number)) merged[last] = end;
  }
  return merged;
}

export function difference(from: Ranges, taken: Ranges): Ranges {
  const rest: number[] = [];
  let first = 0;
  for (let at = 0; at < from.length; at += 2) {
    let begin = from[at] as number;
    const end = from[at + 1] as number;
    while (first < taken.length && (taken[first + 1] as number) < begin) first += 2;
    for (let cut = first; cut < taken.length && (taken[cut] as number) <= end; cut += 2) {
      if ((taken[cut] as number) > begin) rest.push(begin, (taken[cut] as number) - 1);
      begin = (taken[cut + 1] as number) + 1;
    }
    if (begin <= end) rest.push(begin, end);
  }
  return rest;
}

export function covers(whole: Ranges, part: Ranges): boolean {
  let at = 0;
  for (let partAt = 0; partAt < part.length; partAt += 2) {
    while (at < whole.length && (whole[at + 1] as number) < (part[partAt + 1] as number)) at += 2;
    if (at === whole.length || (whole[at] as number) > (part[partAt] as number)) return false;
  }
  return true;
}

export function overlap(left: Ranges, right: Ranges): boolean {
  return !covers(difference(left, right), left);
}
