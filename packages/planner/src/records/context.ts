import type { Runs } from './runs.js';
import type { PlannerSettings } from './settings.js';
import type { PendingStep } from './step.js';
import type { Timers } from './timers.js';

/** What every owner is given: the time, the settings, and where its decisions go. */
export interface Context {
  readonly nowMs: number;
  readonly settings: PlannerSettings;
  readonly step: PendingStep;
  readonly timers: Timers;
  readonly runs: Runs;
}
