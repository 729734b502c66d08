import { runSlices, type Planner } from '@paceline/planner';
import type { Timers } from './clock.js';
import { reportTrouble, type Context } from './context.js';
import { isRefusal } from './master-errors.js';

/** Redirects, quick retries and users who ask at the same time share one reading. */
const FRESH_MS = 1000;
/** Above this, the list is so long that reading it for a user would hold up scheduling. */
const MAX_AGENTS_ON_DEMAND = 1000;
/** No event tells that a window was cancelled once its inverse offer has been accepted. */
const SCHEDULE_POLL_MS = 5000;
/** Lets the rest of a burst of inverse offers arrive. */
const SCHEDULE_DELAY_MS = 200;
const AGENTS_PER_TURN = 200;

export interface ClusterReaderOptions {
  readonly planner: Planner;
  readonly timers: Timers;
  /** Runs before the planner is told anything. */
  readonly wake: () => void;
  /** Ends the term if the change throws. */
  readonly guard: <Result>(change: () => Result) => Result;
  readonly isSubscribed: () => boolean;
}

/** Reads what the event stream does not tell: the list of agents, and the maintenance schedule. */
export class ClusterReader {
  hasFailed = false;
  readonly #context: Context;
  readonly #options: ClusterReaderOptions;
  #reading: Promise<void> | undefined;
  #readAtMs = -Infinity;
  #scheduleTimer: { readonly atMs: number; readonly cancel: () => void } | undefined;

  constructor(context: Context, options: ClusterReaderOptions) {
    this.#context = context;
    this.#options = options;
  }

  keepReading(): void {
    this.#options.timers.after(this.#context.settings.agentSyncIntervalMs, () => {
      void this.readAgents().then(() => this.keepReading());
    });
  }

  readAgents(): Promise<void> {
    return (this.#reading ??= this.#readAgents().finally(() => (this.#reading = undefined)));
  }

  async readAgentsIfStale(patienceMs: number): Promise<void> {
    if (this.#context.clock.monotonicMs() <= this.#readAtMs + FRESH_MS) return;
    await this.#options.timers.within(patienceMs, this.readAgents());
  }

  async readAgentsForUser(): Promise<void> {
    const { planner, isSubscribed } = this.#options;
    if (isSubscribed() && planner.views.overview().agents <= MAX_AGENTS_ON_DEMAND)
      await this.readAgentsIfStale(FRESH_MS);
  }

  readScheduleSoon(delayMs = SCHEDULE_DELAY_MS): void {
    const atMs = this.#context.clock.monotonicMs() + delayMs;
    if (this.#scheduleTimer && this.#scheduleTimer.atMs <= atMs) return;
    this.#scheduleTimer?.cancel();
    const cancel = this.#options.timers.after(delayMs, () => {
      this.#scheduleTimer = undefined;
      void this.#readSchedule();
    });
    this.#scheduleTimer = { atMs, cancel };
  }

  /** Call in every turn. */
  watchWindows(): void {
    if (!this.#scheduleTimer && this.#options.planner.hasMaintenanceWindows) this.readScheduleSoon(SCHEDULE_POLL_MS);
  }

  /** After a failure the last answer stands, and offers go on teaching the planner about agents. */
  async #readAgents(): Promise<void> {
    const apply = this.#options.planner.beginAgentSync();
    const answer = await this.#context.operator.getAgents().catch((error: unknown) => {
      this.hasFailed = true;
      // Without a subscription, its own failure says the same.
      if (this.#options.isSubscribed()) reportTrouble(this.#context, 'agents', error);
    });
    if (!answer) return;
    this.hasFailed = false;
    this.#readAtMs = this.#context.clock.monotonicMs();
    const { wake, guard } = this.#options;
    for (const work = apply(answer); ;) {
      wake();
      if (guard(() => runSlices(work, AGENTS_PER_TURN)).done) break;
      await new Promise<void>((resolve) => this.#context.clock.defer(resolve));
    }
    this.readScheduleSoon(0);
  }

  /** A master that refuses counts as one with an empty schedule, so that the next offer decides. */
  async #readSchedule(): Promise<void> {
    const { planner, wake } = this.#options;
    wake();
    const apply = planner.beginScheduleSync();
    const schedule = await this.#context.operator
      .getMaintenanceSchedule()
      .catch((error: unknown) => (isRefusal(error) ? {} : undefined));
    wake();
    if (schedule) apply(schedule);
  }
}
