import { Meter } from '../harness/meter.js';
import { POINT_MS, type Figures, type TimePoint } from '../report/result.js';

/** A long replay keeps its timeline this short by doubling the interval. */
const POINTS_PER_INTERVAL = 500;

/** Measures a replay. The master runs in this process, so how busy it was includes the reading of the trace. */
export class Gauge {
  readonly timeline: TimePoint[] = [];
  readonly #meter: Meter;
  readonly #startMs = performance.now();
  readonly #loopAtStart = performance.eventLoopUtilization();
  #last = { atMs: this.#startMs, launched: 0 };

  constructor(schedulerPid: number) {
    this.#meter = new Meter(schedulerPid);
  }

  /** Call this often. */
  sample(launched: number, takeAcceptP99Ms: () => number | undefined): void {
    const atMs = performance.now();
    const intervalMs = POINT_MS * 2 ** Math.floor(this.timeline.length / POINTS_PER_INTERVAL);
    if (atMs - this.#last.atMs < intervalMs) return;
    this.timeline.push({
      seconds: (atMs - this.#startMs) / 1000,
      launchesPerSecond: ((launched - this.#last.launched) * 1000) / (atMs - this.#last.atMs),
      acceptP99Ms: takeAcceptP99Ms(),
      memoryMiB: this.#meter.sample()?.memoryMiB,
    });
    this.#last = { atMs, launched };
  }

  figures(launched: number, endMs: number): Figures {
    const wallMs = Math.max(1, endMs - this.#startMs);
    return {
      launchesPerSecond: (launched * 1000) / wallMs,
      wallSeconds: wallMs / 1000,
      ...this.#meter.figures(launched),
      masterBusyPercent: Math.min(100, (performance.eventLoopUtilization(this.#loopAtStart).active * 100) / wallMs),
    };
  }
}
