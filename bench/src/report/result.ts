// What a benchmark found. Saved as JSON, a report keeps every field, and each series gains a summary.
import { availableParallelism, cpus, release, totalmem } from 'node:os';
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

export interface Round {
  readonly figures: Figures;
  readonly timeline: readonly TimePoint[];
  /** A sentence for each thing wrong in the books, such as a lost or doubled task. Any of them fails the run. */
  readonly faults: readonly string[];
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
  readonly measure: string;
  readonly figure: string;
  readonly target: string;
  /** `not judged`: the run was smaller or larger than the target says. */
  readonly outcome: 'met' | 'missed' | 'not measured' | 'not judged';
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
  return { format: REPORT_FORMAT, version: REPORT_VERSION, title, createdAt, machine, verdicts, notes, series };
}

export function faultsOf({ series }: Measurements): string[] {
  return series.flatMap(({ name, rounds }) =>
    rounds.flatMap(({ faults }, index) => faults.map((fault) => `${name}, round ${index + 1}: ${fault}`)),
  );
}
