import { Planner } from '@paceline/planner';
import type { Context } from './context.js';

/** A few tens of milliseconds. */
const STEPS_PER_TURN = 5000;

/** Rebuilds memory from the store, with pauses in which the lease is renewed and the API answers. */
export async function loadPlanner(context: Context): Promise<Planner> {
  const { store, clock } = context;
  const steps = Planner.load(await store.load(), context.settings, Math.floor(clock.wallMs()));
  for (let count = 1; ; count++) {
    const step = steps.next();
    if (step.done) {
      // The settings may have changed during a pause.
      step.value.configure(context.settings);
      return step.value;
    }
    if (count % STEPS_PER_TURN === 0) await new Promise<void>((resolve) => clock.defer(resolve));
  }
}
