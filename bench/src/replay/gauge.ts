import { Meter } from '../harness/meter.js';
import { POINT_MS, type Figures, type TimePoint } from '../report/result.js';

/** A long replay keeps its timeline this short by doubling the interval. */
const POINTS_PER_INTERVAL = 500;
/** By then the scheduler has stored and acknowledged the last change, and what it spends is the cost of idling. */
const SETTLED_MS = 200;

/** Running totals. */
interface Costs {
  readonly cpuUs: number | undefined;
  readonly mainThreadUs: number | undefined;
  readonly masterBusyMs: number;
}

/**
 * Measures a replay, and leaves out the stretches in which it waited for something that never came. The master runs
 * in this process, so how busy it was includes the reading of the trace.
 */
export class Gauge {
  readonly timeline: TimePoint[] = [];
  readonly #meter: Meter;
  readonly #loopAtStart = performance.eventLoopUtilization();
  /** Moves on by the length of each stretch that is left out. */
  #startMs = performance.now();
  #activeAtMs = this.#startMs;
  #lastChangeAfterMs = 0;
  #lastPoint = { afterMs: 0, launched: 0 };
  #costsWhenSettled: Costs | undefined;
  #idleCosts: Costs = { cpuUs: 0, mainThreadUs: 0, masterBusyMs: 0 };

  constructor(schedulerPid: number) {
    this.#meter = new Meter(schedulerPid);
  }

  /** The trace is being played, a request is under way, or a task is running out its time. */
  noteActivity(): void {
    this.#activeAtMs = performance.now();
    this.#costsWhenSettled = undefined;
  }

  /** A task was launched or ended. The wall time runs until the last of these. */
  noteChange(): void {
    this.noteActivity();
    this.#lastChangeAfterMs = this.#activeAtMs - this.#startMs;
  }

  /** Leaves out everything since the last activity. */
  skipIdleTime(): void {
    const idleFromSeconds = (this.#activeAtMs - this.#startMs) / 1000;
    this.#startMs += performance.now() - this.#activeAtMs;
    if (this.#costsWhenSettled) {
      this.#idleCosts = this.#readCosts(this.#costsWhenSettled);
      this.#dropPointsAfter(idleFromSeconds);
    }
    this.noteActivity();
  }

  /** Call this often. */
  sample(launched: number, takeAcceptP99Ms: () => number | undefined): void {
    const nowMs = performance.now();
    if (nowMs - this.#activeAtMs > SETTLED_MS) this.#costsWhenSettled ??= this.#readCosts(this.#idleCosts);
    const afterMs = nowMs - this.#startMs;
    const intervalMs = POINT_MS * 2 ** Math.floor(this.timeline.length / POINTS_PER_INTERVAL);
    if (afterMs - this.#lastPoint.afterMs < intervalMs) return;
    this.timeline.push({
      seconds: afterMs / 1000,
      launchesPerSecond: ((launched - this.#lastPoint.launched) * 1000) / (afterMs - this.#lastPoint.afterMs),
      acceptP99Ms: takeAcceptP99Ms(),
      memoryMiB: this.#meter.sample()?.memoryMiB,
    });
    this.#lastPoint = { afterMs, launched };
  }

  figures(launched: number): Figures {
    this.skipIdleTime();
    const wallMs = Math.max(1, this.#lastChangeAfterMs);
    const { cpuUs, mainThreadUs, masterBusyMs } = this.#readCosts(this.#idleCosts);
    const perTask = (us: number | undefined): number | undefined =>
      us === undefined || launched === 0 ? undefined : us / launched;
    return {
      launchesPerSecond: (launched * 1000) / wallMs,
      wallSeconds: wallMs / 1000,
      cpuUsPerTask: perTask(cpuUs),
      mainThreadUsPerTask: perTask(mainThreadUs),
      peakMemoryMiB: this.#meter.figures(launched).peakMemoryMiB,
      masterBusyPercent: launched === 0 ? undefined : Math.min(100, (masterBusyMs * 100) / wallMs),
    };
  }

  /** The totals so far, without `less`. */
  #readCosts(less: Costs): Costs {
    const { cpuUsPerTask: cpuUs, mainThreadUsPerTask: mainThreadUs } = this.#meter.figures(1);
    return {
      cpuUs: cpuUs && cpuUs - (less.cpuUs ?? 0),
      mainThreadUs: mainThreadUs && mainThreadUs - (less.mainThreadUs ?? 0),
      masterBusyMs: performance.eventLoopUtilization(this.#loopAtStart).active - less.masterBusyMs,
    };
  }

  /** The first point after that moment holds the last launches, so it is kept and ends there. */
  #dropPointsAfter(seconds: number): void {
    const [first] = this.timeline.splice(this.timeline.findLastIndex((point) => point.seconds <= seconds) + 1);
    if (first) this.timeline.push({ ...first, seconds });
    if (first) this.#lastPoint.afterMs = seconds * 1000;
  }
}
