// The words of a replay's report.
import { roughDuration } from '@paceline/jobspec/units';
import { formatNumber } from '@paceline/text/numbers';
import type { Verdict } from '../report/result.js';
import type { Counts } from './counts.js';
import type { ReplayPlan } from './plan.js';
import type { ReplayResult } from './run.js';
import type { Survey } from './survey.js';

const NOTABLY_LATE_MS = 1000;

/** The trace's counts are the targets. With several rounds, each must meet them. */
export function verdictsOf(results: readonly ReplayResult[]): Verdict[] {
  const [first] = results;
  if (!first) return [];
  return (Object.keys(first.recorded) as (keyof Counts)[]).map((what) => {
    const counts = [...new Set(results.map(({ actual }) => actual[what]))];
    return {
      measure: `Tasks ${what}`,
      figure: counts.map(formatNumber).join(' or '),
      target: formatNumber(first.recorded[what]),
      outcome: outcomeOf(results, what),
    };
  });
}

function outcomeOf(results: readonly ReplayResult[], what: keyof Counts): Verdict['outcome'] {
  const differing = results.filter(({ actual, recorded }) => actual[what] !== recorded[what]);
  if (differing.length === 0) return 'met';
  return differing.some(({ unexplained }) => unexplained[what] !== 0) ? 'missed' : 'not judged';
}

export function notesOnVerdicts(verdicts: readonly Verdict[]): string[] {
  if (verdicts.every(({ outcome }) => outcome !== 'not judged')) return [];
  return [
    'A count is not judged when each job that differs lost a task, was behind when an agent left, or had an update adapted.',
  ];
}

export function notesOnTrace({ findings: { notes, leftOut, rowsLeftOut } }: Survey): string[] {
  if (rowsLeftOut === 0) return notes;
  const causes = [...leftOut].map(([cause, count]) => `  ${formatNumber(count)} × ${cause}`);
  const overlap = [...leftOut.values()].reduce((sum, count) => sum + count) > rowsLeftOut;
  const heading = `Tasks left out: ${formatNumber(rowsLeftOut)}${overlap ? ', some for more than one cause' : ''}`;
  return [...notes, heading, ...causes];
}

export function notesOnRun({ survey, speed }: ReplayPlan, result: ReplayResult): string[] {
  const { offers, rescinds, lateMs, actual, recorded, shortfalls } = result;
  const notes = [...shortfalls];
  if (actual.lost > recorded.lost) {
    notes.push(
      'More tasks were lost than in the trace: they were on agents that left. Each spends a retry, if it has one.',
    );
  }
  if (survey.offers > 0) {
    const [made, had] = [describeOffers(offers, rescinds), describeOffers(survey.offers, survey.rescinds)];
    notes.push(`The master made ${made}. The trace has ${had}.`);
  }
  if (speed === Infinity) return notes;
  notes.push(
    lateMs > NOTABLY_LATE_MS
      ? `The replay fell up to ${roughDuration(lateMs)} behind the trace. A lower --speed lets it keep pace.`
      : 'The submissions kept pace with the trace, so the rate depends on the trace too. --speed max finds the limit.',
  );
  return notes;
}

function describeOffers(offers: number, rescinds: number): string {
  return `${formatNumber(offers)} offers, ${formatNumber(rescinds)} of them rescinded`;
}
