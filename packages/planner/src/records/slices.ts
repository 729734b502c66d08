/** Work that grows with the cluster. It yields after each small piece, so that its caller may pause it. */
export type Sliced<Result = void> = Generator<undefined, Result, undefined>;

export function runSlices<Result>(work: Sliced<Result>, count: number): IteratorResult<undefined, Result> {
  let slice = work.next();
  for (let left = count - 1; left > 0 && !slice.done; left--) slice = work.next();
  return slice;
}
