import { MEASURE_NAMES } from './measures.js';
import type { Report } from './result.js';
import { spreadOf, valuesOf } from './stats.js';
import { wasMasterBottleneck } from './summary.js';

/** The report, with each series' medians and spreads worked out for the reader. */
export function renderJson(report: Report): string {
  const series = report.series.map((one) => ({
    ...one,
    summary: Object.fromEntries(MEASURE_NAMES.map((measure) => [measure, spreadOf(valuesOf(one, measure))])),
    masterWasBottleneck: wasMasterBottleneck(one),
  }));
  return `${JSON.stringify({ ...report, series }, undefined, 2)}\n`;
}
