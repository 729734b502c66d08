import { alignRows } from '@paceline/text/terminal';
import { CannotJudgeError } from '../errors.js';
import type { Conclusion } from '../exit-status.js';
import { MEASURE_NAMES, MEASURES, type Measure, type MeasureName } from './measures.js';
import { chanceOfOrder } from './rank-test.js';
import type { SavedReport } from './read.js';
import { faultsOf, type Series } from './result.js';
import { medianOf, valuesOf } from './stats.js';
import { describeFigure } from './summary.js';
import { joinParagraphs } from './text.js';

/** Three rounds against three that do not overlap have a chance of 1 in 20, give or take rounding. */
const MAX_CHANCE = 0.0501;
const MIN_ROUNDS = 3;
/** A median that is worse by more than this is never put down to noise, however the rounds overlap. */
const MAX_NOISE_PERCENT = 25;

export interface Change {
  readonly series: string;
  readonly measure: MeasureName;
  readonly before: string;
  readonly after: string;
  /** Undefined when the figure was 0 before, or is missing. */
  readonly percent: number | undefined;
  readonly verdict: 'regression' | 'improvement' | 'noise' | 'too few rounds' | 'too noisy' | 'not measured';
}

export interface Comparison {
  readonly title: string;
  readonly changes: readonly Change[];
  readonly warnings: readonly string[];
  readonly regressions: number;
  readonly conclusion: Conclusion;
}

/** The verdicts that leave a regression possible, and what to do about each. */
const DOUBTS = new Map<Change['verdict'], string>([
  [
    'too few rounds',
    `Telling a change from noise takes ${MIN_ROUNDS} rounds in each report. Run both with --rounds 5.`,
  ],
  ['too noisy', 'A figure is much worse, but its rounds overlap. Run both with more rounds, on a quiet machine.'],
  ['not measured', 'The second report lacks a figure that the first has.'],
]);

export function compareReports(before: SavedReport, after: SavedReport, tolerancePercent: number): Comparison {
  if (before.title !== after.title) {
    throw new CannotJudgeError(`The reports are of different workloads: "${before.title}" and "${after.title}".`);
  }
  const [fault] = [...faultsOf(before), ...faultsOf(after)];
  if (fault !== undefined) throw new CannotJudgeError(`The figures of a failed run mean nothing. ${fault}`);
  if ([before, after].some(isReplayThatMissed)) {
    throw new CannotJudgeError(
      'One of the replays missed the counts of its trace, so they may not have done the same work.',
    );
  }

  const changesOf = (isPeer: boolean): Change[] =>
    pair(before.series, after.series, isPeer).flatMap(([old, now]) =>
      MEASURE_NAMES.flatMap((measure) => judge(old, now, measure, tolerancePercent) ?? []),
    );
  const changes = changesOf(false);
  if (changes.every(({ verdict }) => verdict === 'not measured'))
    throw new CannotJudgeError('The reports have no figure in common.');

  const warnings: string[] = [];
  if (JSON.stringify(before.machine) !== JSON.stringify(after.machine)) {
    warnings.push('The reports come from different machines or versions of Node.');
  }
  if (changesOf(true).some(({ measure, verdict }) => measure === 'tasksPerSecond' && isReal(verdict))) {
    warnings.push("The peer's rate changed too, so the machine was probably faster in one of the runs.");
  }
  const doubts = new Set(changes.flatMap(({ verdict }) => DOUBTS.get(verdict) ?? []));
  const regressions = changes.filter(({ verdict }) => verdict === 'regression').length;
  const conclusion = regressions > 0 ? 'failed' : doubts.size > 0 ? 'cannot judge' : 'passed';
  return { title: after.title, changes, warnings: [...warnings, ...doubts], regressions, conclusion };
}

function isReplayThatMissed({ series: [first], verdicts }: SavedReport): boolean {
  return valuesOf(first, 'launchesPerSecond').length > 0 && verdicts.some(({ outcome }) => outcome === 'missed');
}

function isReal(verdict: Change['verdict']): boolean {
  return verdict === 'regression' || verdict === 'improvement';
}

/** By name. A lone series pairs with a lone one whatever their names, so that two settings can be compared. */
function pair(before: readonly Series[], after: readonly Series[], isPeer: boolean): [Series, Series][] {
  const ofKind = (all: readonly Series[]): Series[] => all.filter((one) => (one.isPeer ?? false) === isPeer);
  const [olds, nows] = [ofKind(before), ofKind(after)];
  const areLone = !isPeer && olds.length === 1 && nows.length === 1;
  return olds.map((old) => [old, nows.find(({ name }) => areLone || name === old.name) ?? { ...old, rounds: [] }]);
}

function judge(old: Series, now: Series, measure: MeasureName, tolerancePercent: number): Change | undefined {
  const { better }: Measure = MEASURES[measure];
  const [from, to] = [medianOf(old, measure), medianOf(now, measure)];
  // Another setting may well have other figures, as SQLite has none for PostgreSQL's CPU.
  if (better === undefined || from === undefined || (to === undefined && old.name !== now.name)) return undefined;
  const series = old.name === now.name ? now.name : `${old.name} → ${now.name}`;
  const row = { series, measure, before: describeFigure(old, measure), after: describeFigure(now, measure) };
  if (to === undefined) return { ...row, percent: undefined, verdict: 'not measured' };

  const [olds, nows] = [valuesOf(old, measure), valuesOf(now, measure)];
  const hasRisen = to > from;
  const percent = from === 0 ? undefined : (to / from - 1) * 100;
  const chance = hasRisen ? chanceOfOrder(olds, nows) : chanceOfOrder(nows, olds);
  let verdict: Change['verdict'] = hasRisen === (better === 'higher') ? 'improvement' : 'regression';
  const sizePercent = from === to ? 0 : Math.abs(percent ?? Infinity);
  if (sizePercent <= tolerancePercent) verdict = 'noise';
  else if (chance > MAX_CHANCE)
    verdict = verdict === 'regression' && sizePercent > MAX_NOISE_PERCENT ? 'too noisy' : 'noise';
  if (Math.min(olds.length, nows.length) < MIN_ROUNDS) verdict = 'too few rounds';
  return { ...row, percent, verdict };
}

export function renderComparison({ title, changes, warnings, regressions, conclusion }: Comparison): string {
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
  const lastLine =
    conclusion === 'cannot judge'
      ? 'Cannot judge whether there is a regression.'
      : `Regressions found: ${regressions}.`;
  return joinParagraphs([[title], ...tables, [...warnings, lastLine]]);
}
