/** Whole numbers from `begin` to `end`, both included. */
export type Range = readonly [begin: number, end: number];

/** Sorts ranges and joins those that touch or overlap. The other functions expect that form. */
export function mergeRanges(ranges: readonly Range[]): readonly Range[] {
  // Mesos keeps the ranges of one resource in that form, so most lists have it already.
  if (isMerged(ranges)) return ranges;
  const merged: Range[] = [];
  let last: Range | undefined;
  for (const range of ranges.toSorted((a, b) => a[0] - b[0])) {
    if (!last || range[0] > last[1] + 1) merged.push((last = range));
    else if (range[1] > last[1]) merged[merged.length - 1] = last = [last[0], range[1]];
  }
  return merged;
}

function isMerged(ranges: readonly Range[]): boolean {
  for (let at = 1; at < ranges.length; at++) {
    if ((ranges[at] as Range)[0] <= (ranges[at - 1] as Range)[1] + 1) return false;
  }
  return true;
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
  for (const range of part) {
    const outer = whole[searchRanges(whole, range[1])];
    if (!outer || outer[0] > range[0]) return false;
  }
  return true;
}
