/** Work that grows with the cluster. It yields after each small piece, so that its caller may pause it. */
export type Steps<Result = void> = Generator<undefined, Result, undefined>;

export function runToEnd(steps: Steps): void {
  while (!steps.next().done);
}
