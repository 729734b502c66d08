// Two rates can be set against each other only if the master saw the same work behind both.
import { isDeepStrictEqual } from 'node:util';
import { formatNumber } from '@paceline/text/numbers';
import { faultsOf, type Measurements, type Series, type TaskSizes, type Verdict } from '../report/result.js';
import { ratioOf } from '../report/stats.js';
import type { Storm } from './storm.js';

const SIZES_SHOWN = 2;

/** The first series is ours. */
export function judgePeers(storm: Storm, series: readonly Series[]): Pick<Measurements, 'verdicts' | 'notes'> {
  const [ours, ...peers] = series;
  const verdicts: Verdict[] = [];
  const notes: string[] = [];
  if (!ours || faultsOf({ series }).length > 0) return { verdicts, notes };
  for (const peer of peers) {
    const differences = differencesInWork(storm, ours, peer);
    const ratio = ratioOf(ours, peer, 'tasksPerSecond');
    if (differences.length === 0 && ratio !== undefined) {
      notes.push(`Paceline's rate against ${peer.name}: ${formatNumber(ratio)}×.`);
    } else {
      notes.push(`${peer.name} did other work, so its figures cannot be compared with Paceline's.`, ...differences);
      verdicts.push({ measure: `Work of ${peer.name}`, figure: 'unlike', target: 'alike', outcome: 'not judged' });
    }
  }
  return { verdicts, notes };
}

function differencesInWork({ jobs }: Storm, ours: Series, peer: Series): string[] {
  const differences: string[] = [];
  const asked = ours.rounds[0]?.taskSizes;
  const odd = peer.rounds.find(({ taskSizes }) => !isDeepStrictEqual(taskSizes, asked));
  if (odd) differences.push(`  Its tasks: ${describe(odd.taskSizes)}.`, `  Paceline's: ${describe(asked)}.`);
  if (jobs.some((job) => job.constraints !== undefined)) {
    differences.push("  The storm's jobs have constraints, and the master cannot see whether a peer has any.");
  }
  return differences;
}

function describe(sizes: TaskSizes = {}): string {
  const all = Object.entries(sizes).sort(([, a], [, b]) => b - a);
  const shown = all.slice(0, SIZES_SHOWN).map(([size, tasks]) => `${formatNumber(tasks)} of ${size}`);
  return [...shown, ...(all.length > SIZES_SHOWN ? ['and other sizes'] : [])].join(', ');
}
