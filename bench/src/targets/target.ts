import { formatNumber, withUnit } from '@paceline/text/numbers';
import type { RunOptions } from '../harness/rig.js';
import { MEASURES, type MeasureName } from '../report/measures.js';
import type { Series, Verdict } from '../report/result.js';
import { medianOf, ratioOf } from '../report/stats.js';
import type { Contender } from '../rounds.js';

export interface TargetContext extends RunOptions {
  /** A count or a duration at the run's scale, and at least 1. */
  readonly scaled: (full: number) => number;
  /** Undefined without Go. */
  readonly goPeerPath: string | undefined;
  /** The rates that the default storm has reached so far. */
  readonly fullRates: number[];
}

/** Gives undefined when this machine lacks something for it. Targets that name the same one share its rounds. */
export type Entrant = (context: TargetContext) => Contender | undefined;

export interface Target {
  readonly summary: string;
  readonly entrants: readonly Entrant[];
  /** Gets the entrants' series in their order. */
  readonly judge: (series: readonly (Series | undefined)[]) => Verdict[];
}

export interface Limit {
  readonly words: 'at least' | 'at most' | 'under';
  readonly value: number;
}

export const atLeast = (value: number): Limit => ({ words: 'at least', value });
export const atMost = (value: number): Limit => ({ words: 'at most', value });
export const under = (value: number): Limit => ({ words: 'under', value });

export function judgeMedian(
  measure: string,
  series: Series | undefined,
  name: MeasureName,
  limit: Limit | undefined,
): Verdict {
  return judgeValue(measure, medianOf(series, name), MEASURES[name].unit, limit);
}

export function judgeRatio(
  measure: string,
  [ours, base]: readonly (Series | undefined)[],
  name: MeasureName,
  limit: Limit,
): Verdict {
  const verdict = judgeValue(measure, ratioOf(ours, base, name), '×', limit);
  const [above, below] = [medianOf(ours, name), medianOf(base, name)];
  if (above === undefined || below === undefined) return verdict;
  return {
    ...verdict,
    figure: `${verdict.figure} (${formatNumber(above)} against ${withUnit(below, MEASURES[name].unit)})`,
  };
}

export function judgeValue(
  measure: string,
  figure: number | undefined,
  unit: string,
  limit: Limit | undefined,
): Verdict {
  const target = limit ? `${limit.words} ${withUnit(limit.value, unit)}` : 'none';
  if (figure === undefined) return { measure, figure: '-', target, outcome: 'not measured' };
  if (!limit) return { measure, figure: withUnit(figure, unit), target, outcome: 'measured' };
  const holds = { 'at least': figure >= limit.value, 'at most': figure <= limit.value, under: figure < limit.value };
  return { measure, figure: withUnit(figure, unit), target, outcome: holds[limit.words] ? 'met' : 'missed' };
}
