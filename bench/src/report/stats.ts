import type { MeasureName } from './measures.js';
import type { Series } from './result.js';

export interface Spread {
  readonly median: number;
  readonly min: number;
  readonly max: number;
}

/** The smallest value that `share` of all values do not exceed. Undefined when there are none. */
export function percentile(values: ArrayLike<number>, share: number): number | undefined {
  return Float64Array.from(values).sort()[Math.max(0, Math.ceil(share * values.length) - 1)];
}

export function spreadOf(values: readonly number[]): Spread | undefined {
  if (values.length === 0) return undefined;
  const sorted = values.toSorted((a, b) => a - b);
  const at = (index: number): number => sorted[index] ?? NaN;
  const last = sorted.length - 1;
  return { median: (at(Math.floor(last / 2)) + at(Math.ceil(last / 2))) / 2, min: at(0), max: at(last) };
}

export function valuesOf(series: Series | undefined, measure: MeasureName): number[] {
  return series?.rounds.flatMap(({ figures }) => figures[measure] ?? []) ?? [];
}

export function medianOf(series: Series | undefined, measure: MeasureName): number | undefined {
  return spreadOf(valuesOf(series, measure))?.median;
}

/** The first's median over the second's. */
export function ratioOf(
  first: Series | undefined,
  second: Series | undefined,
  measure: MeasureName,
): number | undefined {
  const [above, below] = [medianOf(first, measure), medianOf(second, measure)];
  return above === undefined || !below ? undefined : above / below;
}
