/** Work that grows with the cluster. It yields after each small piece, so that its caller may pause it. */
export type Sliced<Result = void> = Generator<undefined, Result, undefined>;

export function runToEnd<Result>(work: Sliced<Result>): Result {
  for (;;) {
    const slice = work.next();
    if (slice.done) return slice.value;
  }
}
