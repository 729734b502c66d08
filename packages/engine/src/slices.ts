import { runSlices, type Sliced } from '@paceline/planner';
import type { Clock } from './ports.js';

/** A few tens of milliseconds. */
const SLICES_PER_TURN = 5000;

type Progress<Result> = IteratorResult<undefined, Result>;

/** Runs long work with pauses, in which the lease is renewed and the API answers. `around` wraps each turn's part. */
export async function runInTurns<Result>(
  clock: Clock,
  work: Sliced<Result>,
  around = (run: () => Progress<Result>): Progress<Result> | Promise<Progress<Result>> => run(),
  slicesPerTurn = SLICES_PER_TURN,
): Promise<Result> {
  for (;;) {
    const progress = await around(() => runSlices(work, slicesPerTurn));
    if (progress.done) return progress.value;
    await new Promise<void>((resolve) => clock.defer(resolve));
  }
}
