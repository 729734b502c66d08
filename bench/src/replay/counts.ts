import type { Outcome } from '@paceline/trace';

/** Tasks, not instances. */
export type Counts = Record<'launched' | Outcome, number>;

export const noCounts = (): Counts => ({ launched: 0, finished: 0, failed: 0, killed: 0, lost: 0 });

/** Which tasks are lost depends on where the scheduler puts them, so two runs are compared without those. */
export function launchesKept({ launched, lost }: Counts): number {
  return launched - lost;
}

export function hasReached(actual: Counts, recorded: Counts): boolean {
  return (
    launchesKept(actual) >= launchesKept(recorded) &&
    actual.finished >= recorded.finished &&
    actual.failed >= recorded.failed &&
    actual.killed >= recorded.killed
  );
}
