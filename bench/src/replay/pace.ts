const LONGEST_REAL_TIME_MS = 5 * 60_000;
const COMPRESSED_MS = 30_000;
const UNITS = [
  ['days', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

/** Real time for a short trace. A long one is made to take about half a minute. */
export function defaultSpeed(spanMs: number): number {
  return spanMs <= LONGEST_REAL_TIME_MS ? 1 : Number((spanMs / COMPRESSED_MS).toPrecision(1));
}

export function describeSpeed(speed: number): string {
  return speed === Infinity ? 'full speed' : `${speed.toLocaleString('en-US')}× speed`;
}

export function describeDuration(durationMs: number): string {
  const [unit, sizeMs] = UNITS.find(([, ms]) => durationMs >= 2 * ms) ?? ['s', 1000];
  return `${(durationMs / sizeMs).toLocaleString('en-US', { maximumSignificantDigits: 3 })} ${unit}`;
}
