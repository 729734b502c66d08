// The recent past of the scheduler's totals, as this page saw it.
import type { Status } from '@paceline/api';
import { useEffect, useState } from 'preact/hooks';

export const WINDOW_MS = 120_000;
/** After a longer silence, such as a hidden tab, nothing is known of the time between. */
export const GAP_MS = 5000;
/** A refresh can bring two answers so close together that a rate between them is noise. */
const MIN_STEP_MS = 500;

export interface Sample {
  readonly atMs: number;
  readonly status: Status;
  readonly launchesPerSecond: number;
}

function withSample(samples: readonly Sample[], status: Status, atMs: number): readonly Sample[] {
  const last = samples.at(-1);
  if (last && atMs - last.atMs < MIN_STEP_MS) return samples;
  // The counter starts again with each scheduler process.
  const launches = last ? Math.max(0, status.tasksLaunched - last.status.tasksLaunched) : 0;
  const launchesPerSecond = last ? (launches * 1000) / (atMs - last.atMs) : 0;
  return [...samples.filter((sample) => atMs - sample.atMs <= WINDOW_MS), { atMs, status, launchesPerSecond }];
}

export function useSamples(status: Status | undefined): readonly Sample[] {
  const [samples, setSamples] = useState<readonly Sample[]>([]);
  useEffect(() => {
    if (status) setSamples((old) => withSample(old, status, performance.now()));
  }, [status]);
  return samples;
}
