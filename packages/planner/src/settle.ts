import { reviewChangedNodes } from './draining.js';
import { reviewTouchedJobs } from './jobs/review.js';
import { replaceTasksInDoubt } from './recovery/replacing.js';
import { killStrays } from './recovery/strays.js';
import type { State } from './state.js';

/** Draws every conclusion from what has happened, short of placing tasks. Events only note what they touched. */
export function settle(state: State): void {
  for (let run = state.timers.takeDue(state.nowMs); run; run = state.timers.takeDue(state.nowMs)) run();
  reviewChangedNodes(state);
  replaceTasksInDoubt(state);
  killStrays(state);
  reviewTouchedJobs(state);
}
