/** Tasks, not instances. Those that Mesos dropped for a stale offer never reached an agent, and are not counted. */
export type Counts = Record<'launched' | 'finished' | 'failed' | 'killed' | 'lost', number>;

export const noCounts = (): Counts => ({ launched: 0, finished: 0, failed: 0, killed: 0, lost: 0 });

function endsOf({ finished, failed, killed, lost }: Counts): number {
  return finished + failed + killed + lost;
}

/** How they ended does not matter, since a task can go down with its agent in one run and not in the other. */
export function hasReached(actual: Counts, recorded: Counts): boolean {
  return actual.launched >= recorded.launched && endsOf(actual) >= endsOf(recorded);
}
