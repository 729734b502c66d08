// What a benchmark found. Saved as JSON, a report keeps every field, and each series gains a summary.
import { availableParallelism, cpus, release, totalmem } from 'node:os';
import type { Conclusion } from '../exit-status.js';
import type { MeasureName } from './measures.js';

export const REPORT_FORMAT = 'paceline-bench';
export const REPORT_VERSION = 1;
export const MAX_ROUNDS = 100;
/** Between the points of a timeline. */
export const POINT_MS = 500;

export type Figures = { readonly [Name in MeasureName]?: number | undefined };

/** The interval that ends `seconds` into a round. */
export interface TimePoint {
  readonly seconds: number;
  readonly tasksPerSecond?: number | undefined;
  readonly launchesPerSecond?: number | undefined;
  readonly acceptP99Ms?: number | undefined;
  readonly memoryMiB?: number | undefined;
  readonly storeMiB?: number | undefined;
}

/** How many tasks the master saw of each size, such as `cpus:1;mem:128;ports:1`. */
export type TaskSizes = Readonly<Record<string, number>>;

export interface Round {
  readonly figures: Figures;
  readonly timeline: readonly TimePoint[];
  /** A sentence for each thing wrong in the books, such as a lost or doubled task. Any of them fails the run. */
  readonly faults: readonly string[];
  /** Only in a storm with a peer. */
  readonly taskSizes?: TaskSizes | undefined;
}

/** The rounds of one contender. */
export interface Series {
  readonly name: string;
  /** Another framework than ours. */
  readonly isPeer?: boolean | undefined;
  readonly rounds: readonly Round[];
}

/** A figure beside its target. */
export interface Verdict {
  /** The name by which `paceline-bench target` measures it. */
  readonly name?: string;
  readonly measure: string;
  readonly figure: string;
  readonly target: string;
  /** `measured`: it has no target. `not judged`: the run was not one that the target speaks of, and a note says why. */
  readonly outcome: 'met' | 'missed' | 'measured' | 'not measured' | 'not judged';
}

export interface Machine {
  readonly cpu: string;
  readonly cores: number;
  readonly memoryGiB: number;
  readonly system: string;
  readonly node: string;
}

export interface Measurements {
  /** Names the workload and its size. */
  readonly title: string;
  readonly series: readonly Series[];
  readonly verdicts?: readonly Verdict[];
  /** Sentences to show under the table. */
  readonly notes?: readonly string[];
}

export interface Report extends Required<Measurements> {
  readonly format: typeof REPORT_FORMAT;
  readonly version: typeof REPORT_VERSION;
  readonly createdAt: string;
  readonly conclusion: Conclusion;
  readonly machine: Machine;
}

export function createReport({ title, series, verdicts = [], notes = [] }: Measurements): Report {
  const machine = {
    cpu: cpus()[0]?.model.trim() ?? process.arch,
    cores: availableParallelism(),
    memoryGiB: Math.round(totalmem() / 2 ** 30),
    system: `${process.platform} ${release()}`,
    node: process.version,
  };
  const createdAt = new Date().toISOString();
  const conclusion = conclude(series, verdicts);
  return {
    format: REPORT_FORMAT,
    version: REPORT_VERSION,
    title,
    createdAt,
    conclusion,
    machine,
    verdicts,
    notes,
    series,
  };
}

function conclude(series: readonly Series[], verdicts: readonly Verdict[]): Conclusion {
  if (faultsOf({ series }).length > 0 || verdicts.some(({ outcome }) => outcome === 'missed')) return 'failed';
  return verdicts.every(({ outcome }) => outcome === 'met' || outcome === 'measured') ? 'passed' : 'cannot judge';
}

export function faultsOf({ series }: Pick<Measurements, 'series'>): string[] {
  return series.flatMap(({ name, rounds }) =>
    rounds.flatMap(({ faults }, index) => faults.map((fault) => `${name}, round ${index + 1}: ${fault}`)),
  );
}
