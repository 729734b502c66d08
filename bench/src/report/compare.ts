import { BenchError } from '../errors.js';
import { MEASURE_NAMES, MEASURES, type Measure, type MeasureName } from './measures.js';
import { chanceOfOrder } from './rank-test.js';
import type { SavedReport } from './read.js';
import { faultsOf, type Series } from './result.js';
import { medianOf, valuesOf } from './stats.js';
import { describeFigure } from './summary.js';
import { alignRows, joinParagraphs } from './text.js';

/** Three rounds against three that do not overlap have a chance of 1 in 20, give or take rounding. */
const MAX_CHANCE = 0.0501;
const MIN_ROUNDS = 3;

export interface Change {
  readonly series: string;
  readonly measure: MeasureName;
  readonly before: string;
  readonly after: string;
  /** Undefined when the figure was 0 before. */
  readonly percent: number | undefined;
  readonly verdict: 'regression' | 'improvement' | 'noise' | 'too few rounds';
}

export interface Comparison {
  readonly title: string;
  readonly changes: readonly Change[];
  readonly warnings: readonly string[];
  readonly regressions: number;
}

export function compareReports(before: SavedReport, after: SavedReport, tolerancePercent: number): Comparison {
  if (before.title !== after.title) {
    throw new BenchError(`The reports are of different workloads: "${before.title}" and "${after.title}".`);
  }
  const [fault] = [...faultsOf(before), ...faultsOf(after)];
  if (fault !== undefined) throw new BenchError(`The figures of a failed run mean nothing. ${fault}`);

  const changesOf = (isPeer: boolean): Change[] =>
    pair(before.series, after.series, isPeer).flatMap(([old, now]) =>
      MEASURE_NAMES.flatMap((measure) => judge(old, now, measure, tolerancePercent) ?? []),
    );
  const changes = changesOf(false);
  if (changes.length === 0) throw new BenchError('The reports have no figure in common.');

  const warnings: string[] = [];
  if (JSON.stringify(before.machine) !== JSON.stringify(after.machine)) {
    warnings.push('The reports come from different machines or versions of Node.');
  }
  if (changesOf(true).some(({ measure, verdict }) => measure === 'tasksPerSecond' && isReal(verdict))) {
    warnings.push("The peer's rate changed too, so the machine was probably faster in one of the runs.");
  }
  if (changes.some(({ verdict }) => verdict === 'too few rounds')) {
    warnings.push(`Telling a change from noise takes ${MIN_ROUNDS} rounds in each report. Run both with --rounds 5.`);
  }
  const regressions = changes.filter(({ verdict }) => verdict === 'regression').length;
  return { title: after.title, changes, warnings, regressions };
}

function isReal(verdict: Change['verdict']): boolean {
  return verdict === 'regression' || verdict === 'improvement';
}

/** By name. A lone series pairs with a lone one whatever their names, so that two settings can be compared. */
function pair(before: readonly Series[], after: readonly Series[], isPeer: boolean): [Series, Series][] {
  const ofKind = (all: readonly Series[]): Series[] => all.filter((one) => (one.isPeer ?? false) === isPeer);
  const [olds, nows] = [ofKind(before), ofKind(after)];
  const areLone = !isPeer && olds.length === 1 && nows.length === 1;
  return nows.flatMap((now) =>
    olds.filter((old) => areLone || old.name === now.name).map((old): [Series, Series] => [old, now]),
  );
}

function judge(old: Series, now: Series, measure: MeasureName, tolerancePercent: number): Change | undefined {
  const { better }: Measure = MEASURES[measure];
  const [from, to] = [medianOf(old, measure), medianOf(now, measure)];
  if (better === undefined || from === undefined || to === undefined) return undefined;

  const [olds, nows] = [valuesOf(old, measure), valuesOf(now, measure)];
  const hasRisen = to > from;
  const percent = from === 0 ? undefined : (to / from - 1) * 100;
  const chance = hasRisen ? chanceOfOrder(olds, nows) : chanceOfOrder(nows, olds);
  let verdict: Change['verdict'] = hasRisen === (better === 'higher') ? 'improvement' : 'regression';
  if (chance > MAX_CHANCE || Math.abs(percent ?? Infinity) <= tolerancePercent) verdict = 'noise';
  if (Math.min(olds.length, nows.length) < MIN_ROUNDS) verdict = 'too few rounds';
  const series = old.name === now.name ? now.name : `${old.name} → ${now.name}`;
  return {
    series,
    measure,
    before: describeFigure(old, measure),
    after: describeFigure(now, measure),
    percent,
    verdict,
  };
}

export function renderComparison({ title, changes, warnings, regressions }: Comparison): string {
  const tables = [...new Set(changes.map(({ series }) => series))].map((name) =>
    alignRows([
      [name, 'Before', 'After', 'Change', 'Verdict'],
      ...changes
        .filter(({ series }) => series === name)
        .map(({ measure, before, after, percent, verdict }) => [
          MEASURES[measure].label,
          before,
          after,
          percent === undefined ? '-' : `${percent > 0 ? '+' : ''}${percent.toFixed(1)}%`,
          verdict,
        ]),
    ]),
  );
  return joinParagraphs([[title], ...tables, [...warnings, `Regressions found: ${regressions}.`]]);
}
