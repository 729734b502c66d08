import { withUnit } from '@paceline/text/numbers';
import { withScope, type Scope } from './harness/scope.js';
import { say } from './progress.js';
import { MEASURE_NAMES, MEASURES } from './report/measures.js';
import type { Round, Series } from './report/result.js';

export interface Contender {
  readonly name: string;
  readonly isPeer?: boolean;
  /** For a run too long to repeat. */
  readonly maxRounds?: number | undefined;
  run(scope: Scope): Promise<Round>;
}

/** The contenders take turns, so that a machine whose speed drifts favours none. A fault ends the run. */
export async function runRounds(contenders: readonly Contender[], rounds: number): Promise<Series[]> {
  const resultsOf = new Map(contenders.map((contender) => [contender, [] as Round[]]));
  const series = Array.from(resultsOf, ([{ name, isPeer }, results]) => ({ name, isPeer, rounds: results }));
  for (let number = 1; number <= rounds; number++) {
    for (const [contender, results] of resultsOf) {
      const ownRounds = Math.min(rounds, contender.maxRounds ?? rounds);
      if (number > ownRounds) continue;
      say(`Round ${number} of ${ownRounds}: ${contender.name}`);
      const round = await withScope((scope) => contender.run(scope));
      results.push(round);
      if (round.faults.length > 0) return series;
      say(`  ${headline(round)}`);
    }
  }
  return series;
}

function headline({ figures }: Round): string {
  const described = MEASURE_NAMES.flatMap((name) => {
    const value = figures[name];
    return value === undefined ? [] : `${MEASURES[name].label}: ${withUnit(value, MEASURES[name].unit)}.`;
  });
  return described.slice(0, 3).join(' ');
}
