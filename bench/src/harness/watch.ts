import { formatNumber } from '@paceline/text/numbers';
import { sayProgress } from '../progress.js';
import { POINT_MS, type Figures, type Round, type TimePoint } from '../report/result.js';
import { percentile } from '../report/stats.js';
import { faultsIn } from './audit.js';
import type { MasterProcess } from './master-process.js';
import type { Books } from './master-protocol.js';
import { Meter } from './meter.js';
import type { Scope } from './scope.js';

const POLL_MS = 50;
const ACKS_PER_TASK = 3;

export interface WatchOptions {
  readonly master: MasterProcess;
  /** Of the framework. */
  readonly meter: Meter;
  /** How long the books may stand still before the missing tasks count as lost. */
  readonly patienceMs: number;
  readonly storeMiB?: () => number;
}

/** Times any framework in the same way: from when the master starts to offer, and by the master's books alone. */
export class Watch {
  books: Books;
  isOver = false;
  readonly timeline: TimePoint[] = [];
  readonly #scope: Scope;
  readonly #options: WatchOptions;
  readonly #masterMeter: Meter;
  readonly #first: Books;
  #atLastPoint: Books;
  #latenciesMs: number[] = [];
  #recentLatenciesMs: number[] = [];

  static async start(scope: Scope, options: WatchOptions): Promise<Watch> {
    const masterMeter = new Meter(options.master.pid);
    const books = await options.master.call('readBooks');
    return new Watch(scope, options, masterMeter, { ...books, nowMs: await options.master.call('openOffers') });
  }

  private constructor(scope: Scope, options: WatchOptions, masterMeter: Meter, first: Books) {
    this.#scope = scope;
    this.#options = options;
    this.#masterMeter = masterMeter;
    this.books = this.#first = this.#atLastPoint = first;
  }

  /** Returns false if the books stood still before they got there. */
  async until(count: 'launched' | 'running' | 'finished', goal: number): Promise<boolean> {
    let moved = this.books;
    while (this.books[count] < goal) {
      await this.#scope.sleep(POLL_MS);
      await this.#read();
      if (this.books.launched > moved.launched || this.books.acks > moved.acks) moved = this.books;
      if (this.books.nowMs - moved.nowMs > this.#options.patienceMs) return false;
      sayProgress(
        `Tasks launched: ${formatNumber(this.books.launched)}. Finished: ${formatNumber(this.books.finished)}.`,
      );
    }
    return true;
  }

  /** Leaves a warm-up out of the round's latency. */
  forgetLatencies(): void {
    this.#latenciesMs = [];
  }

  latencies(): Figures {
    return { acceptP50Ms: percentile(this.#latenciesMs, 0.5), acceptP99Ms: percentile(this.#latenciesMs, 0.99) };
  }

  /** Waits for every task's last acknowledgement. */
  async finish(tasks: number): Promise<Round> {
    const isComplete = await this.until('finished', tasks).finally(() => (this.isOver = true));
    const { books } = this;
    if (this.timeline.length === 0) this.#addPoint();
    const faults = faultsIn(books, tasks, books.finished);
    if (!isComplete) return { figures: {}, timeline: this.timeline, faults };

    const wallMs = books.lastAckMs - this.#first.nowMs;
    const figures = {
      tasksPerSecond: (tasks * 1000) / wallMs,
      wallSeconds: wallMs / 1000,
      ...this.#options.meter.figures(tasks),
      ...this.latencies(),
      rescinds: books.rescinds || undefined,
      masterUsPerTask: this.#masterMeter.figures(tasks).cpuUsPerTask,
      masterBusyPercent: Math.min(100, ((books.busyMs - this.#first.busyMs) * 100) / wallMs),
    };
    return { figures, timeline: this.timeline, faults, taskSizes: books.taskSizes };
  }

  async #read(): Promise<void> {
    this.books = await this.#options.master.call('readBooks');
    for (const latencyMs of this.books.acceptLatenciesMs) {
      this.#latenciesMs.push(latencyMs);
      this.#recentLatenciesMs.push(latencyMs);
    }
    if (this.books.nowMs - this.#atLastPoint.nowMs >= POINT_MS) this.#addPoint();
  }

  #addPoint(): void {
    const { nowMs, acks } = this.books;
    this.timeline.push({
      seconds: (nowMs - this.#first.nowMs) / 1000,
      tasksPerSecond: (((acks - this.#atLastPoint.acks) / ACKS_PER_TASK) * 1000) / (nowMs - this.#atLastPoint.nowMs),
      acceptP99Ms: percentile(this.#recentLatenciesMs, 0.99),
      memoryMiB: this.#options.meter.sample()?.memoryMiB,
      storeMiB: this.#options.storeMiB?.(),
    });
    this.#atLastPoint = this.books;
    this.#recentLatenciesMs = [];
  }
}
