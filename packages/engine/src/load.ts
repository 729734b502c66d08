import { Planner, runSlices } from '@paceline/planner';
import type { Context } from './context.js';

/** A few tens of milliseconds. */
export const SLICES_PER_TURN = 5000;

/** Rebuilds memory from the store, with pauses in which the lease is renewed and the API answers. */
export async function loadPlanner(context: Context): Promise<Planner> {
  const { store, clock } = context;
  const work = Planner.load(await store.load(), context.settings, Math.floor(clock.wallMs()));
  for (;;) {
    const slice = runSlices(work, SLICES_PER_TURN);
    if (slice.done) {
      // The settings may have changed during a pause.
      slice.value.configure(context.settings);
      return slice.value;
    }
    await new Promise<void>((resolve) => clock.defer(resolve));
  }
}
