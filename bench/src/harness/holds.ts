// For how long an event loop was held, from the gaps between the ticks of a short timer.

/** Times are by `performance.now()`. */
export interface Span {
  readonly startMs: number;
  readonly endMs: number;
}

export interface Gap extends Span {
  /** Of the main thread. Linux only. */
  readonly cpuMs: number | undefined;
}

/** Each is the longest of its kind, so they may come from different gaps. */
export interface Holds {
  /** By the wall clock, apart from garbage collection. */
  readonly holdMs: number;
  readonly holdWithGcMs: number;
  /** As `holdMs`, but without the time in which the thread waited, such as for a core. */
  readonly holdCpuMs: number | undefined;
}

export function longestHolds(gaps: readonly Gap[], collections: readonly Span[]): Holds {
  let holdMs = 0;
  let holdWithGcMs = 0;
  let holdCpuMs: number | undefined;
  for (const gap of gaps) {
    const wallMs = gap.endMs - gap.startMs;
    // Most gaps are too short to raise any figure, and need no search.
    if (wallMs <= Math.min(holdMs, holdCpuMs ?? Infinity)) continue;
    const gcMs = collections.reduce((sum, collection) => sum + overlapMs(gap, collection), 0);
    holdMs = Math.max(holdMs, wallMs - gcMs);
    holdWithGcMs = Math.max(holdWithGcMs, wallMs);
    if (gap.cpuMs !== undefined) holdCpuMs = Math.max(holdCpuMs ?? 0, Math.min(gap.cpuMs, wallMs) - gcMs);
  }
  return { holdMs, holdWithGcMs, holdCpuMs };
}

function overlapMs(a: Span, b: Span): number {
  return Math.max(0, Math.min(a.endMs, b.endMs) - Math.max(a.startMs, b.startMs));
}
