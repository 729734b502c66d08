/** Whole numbers from `begin` to `end`, both included. */
export type Range = readonly [begin: number, end: number];

/** Sorts ranges and joins those that touch or overlap. The other functions expect that form. */
export function mergeRanges(ranges: readonly Range[]): readonly Range[] {
  if (ranges.length < 2) return ranges;
  const merged: [number, number][] = [];
  for (const [begin, end] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && begin <= last[1] + 1) last[1] = Math.max(last[1], end);
    else merged.push([begin, end]);
  }
  return merged;
}

export function countInRanges(ranges: readonly Range[]): number {
  let count = 0;
  for (const range of ranges) count += range[1] - range[0] + 1;
  return count;
}

/** The index of the first range that ends at or after the value. */
export function searchRanges(ranges: readonly Range[], value: number): number {
  let low = 0;
  let high = ranges.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ranges[middle] as Range)[1] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function rangesContain(ranges: readonly Range[], value: number): boolean {
  const range = ranges[searchRanges(ranges, value)];
  return range !== undefined && range[0] <= value;
}

/** Whether the merged ranges `whole` hold every number of `part`. */
export function coversRanges(whole: readonly Range[], part: readonly Range[]): boolean {
  return part.every((range) => whole.some((outer) => outer[0] <= range[0] && range[1] <= outer[1]));
}
