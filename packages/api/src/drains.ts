// The terms of a drain, as clients give them.
import { durationMs } from '@paceline/jobspec/units';

export const A_DEADLINE = 'a duration of up to 365d, such as 30m or 1h, or "never"';
export const MAX_REASON_LENGTH = 500;

const LONGEST_DEADLINE_MS = durationMs('365d');

/** Infinity for `never`, and NaN if the text is no deadline. */
export function deadlineMsOf(text: string): number {
  if (text === 'never') return Infinity;
  return durationMs(text) <= LONGEST_DEADLINE_MS ? durationMs(text) : NaN;
}
