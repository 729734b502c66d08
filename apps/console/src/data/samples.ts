// The recent past of the scheduler's totals, as this page saw it.
import type { Status } from '@paceline/api';
import { useEffect, useState } from 'preact/hooks';

export const WINDOW_MS = 120_000;
/** After a longer silence, such as a hidden tab, nothing is known of the time between. */
export const GAP_MS = 5000;
/** A refresh can bring two answers so close together that a rate between them is noise. */
const MIN_STEP_MS = 500;

export interface Sample {
  /** By the wall clock, which goes on while a laptop sleeps. */
  readonly atMs: number;
  readonly status: Status;
  /** Undefined if there is no sample just before, from the same scheduler process. */
  readonly launchesPerSecond: number | undefined;
}

function rateSince(last: Sample | undefined, status: Status, atMs: number): number | undefined {
  if (!last || atMs - last.atMs > GAP_MS || last.status.leaderUrl !== status.leaderUrl) return undefined;
  const launches = status.tasksLaunched - last.status.tasksLaunched;
  return launches < 0 ? undefined : (launches * 1000) / (atMs - last.atMs);
}

function withSample(samples: readonly Sample[], status: Status, atMs: number): readonly Sample[] {
  // The clock may have been set back.
  const kept = samples.filter((sample) => sample.atMs <= atMs && atMs - sample.atMs <= WINDOW_MS);
  const last = kept.at(-1);
  if (last && atMs - last.atMs < MIN_STEP_MS) return kept;
  return [...kept, { atMs, status, launchesPerSecond: rateSince(last, status, atMs) }];
}

export function useSamples(status: Status | undefined): readonly Sample[] {
  const [samples, setSamples] = useState<readonly Sample[]>([]);
  useEffect(() => {
    if (status) setSamples((old) => withSample(old, status, Date.now()));
  }, [status]);
  return samples;
}
