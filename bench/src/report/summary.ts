// The words and cells that the text and HTML reports share.
import { formatNumber, withUnit } from '@paceline/text/numbers';
import { MEASURE_NAMES, MEASURES, type MeasureName } from './measures.js';
import type { Machine, Report, Series } from './result.js';
import { medianOf, spreadOf, valuesOf } from './stats.js';

/** The first row holds the headings. */
export type Rows = readonly (readonly string[])[];

/** An event loop that waits less than this leaves work queued for most of the run. */
const BOTTLENECK_BUSY_PERCENT = 90;
const SERIES_PER_GROUP = 3;

function describeMachine({ cpu, cores, memoryGiB, system, node }: Machine): string {
  return `${cores} cores of ${cpu}, ${memoryGiB} GiB, ${system}, Node ${node}`;
}

/** Few enough to a group for a table to fit a terminal, and for a plot to be read. */
export function groupsOf(series: readonly Series[]): Series[][] {
  const length = Math.ceil(series.length / SERIES_PER_GROUP);
  return Array.from({ length }, (_, group) => series.slice(group * SERIES_PER_GROUP, (group + 1) * SERIES_PER_GROUP));
}

export function figureRows(series: readonly Series[]): Rows {
  const measured = MEASURE_NAMES.filter((measure) => series.some((one) => valuesOf(one, measure).length > 0));
  return [
    ['', ...series.map(({ name }) => name)],
    ...measured.map((measure) => [MEASURES[measure].label, ...series.map((one) => describeFigure(one, measure))]),
  ];
}

export function describeFigure(series: Series, measure: MeasureName): string {
  const values = valuesOf(series, measure);
  const spread = spreadOf(values);
  if (!spread) return '-';
  const median = withUnit(spread.median, MEASURES[measure].unit);
  return values.length === 1 ? median : `${median} (${formatNumber(spread.min)} to ${formatNumber(spread.max)})`;
}

export function verdictRows({ verdicts }: Report): Rows {
  const rows = verdicts.map(({ name = '', measure, figure, target, outcome }) => [
    name,
    measure,
    figure,
    target,
    outcome,
  ]);
  const table = [['Name', 'Measure', 'Figure', 'Target', 'Outcome'], ...rows];
  // The counts of a replay have no names.
  return verdicts.some(({ name }) => name) ? table : table.map((cells) => cells.slice(1));
}

/** Undefined when no master took part. */
export function wasMasterBottleneck(series: Series): boolean | undefined {
  const busyPercent = medianOf(series, 'masterBusyPercent');
  return busyPercent === undefined ? undefined : busyPercent >= BOTTLENECK_BUSY_PERCENT;
}

export function remarksOn({ series, notes, machine }: Report): string[] {
  const remarks = [...notes];
  if (process.platform !== 'linux') remarks.push('CPU time and memory were not measured, because that needs Linux.');
  const limited = series.filter(wasMasterBottleneck).map(({ name }) => name);
  if (limited.length > 0) {
    remarks.push(`The master was the bottleneck for ${limited.join('; ')}. A faster one may give a higher rate.`);
  } else if (series.some((one) => wasMasterBottleneck(one) === false)) {
    remarks.push('The master was not the bottleneck.');
  }
  const rounds = Math.max(...series.map((one) => one.rounds.length));
  remarks.push(
    rounds === 1
      ? 'These are the figures of one round.'
      : `A figure with brackets is the median of ${rounds} rounds, and they hold the lowest and the highest.`,
    `Machine: ${describeMachine(machine)}.`,
  );
  return remarks;
}
