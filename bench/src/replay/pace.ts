import { grouped } from '@paceline/text/numbers';

const LONGEST_REAL_TIME_MS = 5 * 60_000;
const COMPRESSED_MS = 30_000;

/** Real time for a short trace. A long one is made to take about half a minute. */
export function defaultSpeed(spanMs: number): number {
  return spanMs <= LONGEST_REAL_TIME_MS ? 1 : Number((spanMs / COMPRESSED_MS).toPrecision(1));
}

export function describeSpeed(speed: number): string {
  return speed === Infinity ? 'full speed' : `${grouped(speed)}× speed`;
}
