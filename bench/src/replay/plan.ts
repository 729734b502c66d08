import type { Trace } from '@paceline/trace';
import type { Survey } from './survey.js';

export interface ReplayPlan {
  readonly trace: Trace;
  readonly survey: Survey;
  /** Infinity waits for nothing. */
  readonly speed: number;
  readonly scale: number;
  readonly clusterScale: number;
}
