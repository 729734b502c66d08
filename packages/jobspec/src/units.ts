import type { Duration } from './job-spec.js';

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;

export const DURATION = /^(?:\d{1,13}(?:\.\d{1,9})?(?:ms|s|m|h|d)){1,5}$/;
export const SIZE = /^(\d{1,13}(?:\.\d{1,9})?) ?([KMGTkmgt])[iI]?[Bb]?$/;
export const PERCENTAGE = /^(?:100|\d{1,2}(?:\.\d{1,3})?)%$/;

export function durationMs(duration: Duration): number {
  let total = 0;
  for (const [, amount, unit] of duration.matchAll(DURATION_PART)) {
    total += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  }
  return Math.round(total);
}

/** In the largest unit that gives a whole number. */
export function formatDuration(ms: number): Duration {
  const whole = Math.round(ms);
  if (whole === 0) return '0s';
  const [unit, size] = Object.entries(UNIT_MS).find(([, each]) => whole % each === 0) ?? ['ms', 1];
  return `${whole / size}${unit}`;
}

/** Every unit is a power of 1024, as in Mesos. */
export function sizeMiB(size: string): number {
  const [, amount, unit = ''] = SIZE.exec(size) ?? [];
  return Number(amount) * 1024 ** ('KMGT'.indexOf(unit.toUpperCase()) - 1);
}

/** A count as it is, or a percentage of the total, unrounded. */
export function shareOf(limit: number | string, total: number): number {
  // In whole thousandths, or 7% of 100 would round up to 8.
  return typeof limit === 'number' ? limit : (Math.round(Number.parseFloat(limit) * 1000) * total) / 100_000;
}
