import type { SchedulerEvent, v1 } from '@paceline/mesos/codec';
import type { BuiltBatch } from '@paceline/taskbuilder';
import type { Commands } from './commands.js';
import { commandsOf, viewsOf } from './desk.js';
import { startHousekeeping } from './housekeeping.js';
import { reviewTouchedJobs } from './jobs/review.js';
import { applySchedule } from './maintenance.js';
import { declineExpiredOffers, extraHoldMs } from './offers.js';
import type { Step } from './outbox.js';
import { place } from './placement/placer.js';
import type { SchedulerRecord, StoredState } from './records.js';
import { load } from './recovery/load.js';
import { readListedTasks } from './recovery/restore.js';
import type { PlannerSettings } from './settings.js';
import { settle } from './settle.js';
import { State } from './state.js';
import type { Steps } from './steps.js';
import { endSubscription, handleEvent } from './subscription.js';
import { finishBuild, startLaunches, type Build } from './tasks/launches.js';
import { applyUpdate } from './tasks/updates.js';
import type { Views } from './views.js';

/** Decides everything for one term of leadership. It reads no clock and does no I/O: events go in, steps come out. */
export class Planner {
  readonly views: Views;
  readonly commands: Commands;
  readonly #state: State;

  static *load(stored: StoredState, settings: PlannerSettings, nowMs: number): Steps<Planner> {
    const state = new State(stored, settings, nowMs);
    yield* load(state, stored);
    return new Planner(state);
  }

  private constructor(state: State) {
    this.#state = state;
    this.views = viewsOf(state);
    this.commands = commandsOf(state);
    this.configure(state.settings);
    startHousekeeping(state);
    settle(state);
  }

  get scheduler(): SchedulerRecord {
    return this.#state.scheduler;
  }

  /** Stored tasks that have not ended. */
  get taskCount(): number {
    return this.#state.tasks.size;
  }

  /** Updates that wait for the next step. */
  get gatheredUpdates(): number {
    return this.#state.outbox.updates.length;
  }

  /** Built tasks that wait for the next step. */
  get gatheredTasks(): number {
    return this.#state.outbox.launchedTasks;
  }

  /** When `plan` must next be called though nothing happens. */
  get nextDueAtMs(): number {
    const { timers, doubts, strayKills, subscription, cluster, demand, reconciler, kills, isHeld } = this.#state;
    if (cluster.changed.size > 0) return -Infinity;
    const atMs = Math.min(timers.nextDueAtMs, doubts.nextDueAtMs, strayKills.nextDueAtMs);
    if (!subscription) return atMs;
    const killAtMs = isHeld ? Infinity : kills.nextDueAtMs;
    const expiryAtMs = cluster.offers.nextDueAtMs + extraHoldMs(this.#state);
    return Math.min(atMs, killAtMs, expiryAtMs, demand.nextDueAtMs, reconciler.nextDueAtMs);
  }

  setTime(nowMs: number): void {
    this.#state.nowMs = nowMs;
  }

  configure(settings: PlannerSettings): void {
    const state = this.#state;
    const { roles, naming, reservationLabels, maintenanceLeadMs } = state.settings;
    state.settings = { ...settings, roles, naming, reservationLabels };
    state.cluster.offers.holdMs = settings.offerHoldMs;
    state.kills.setRate(settings.killsPerSecond);
    state.doubts.pace.perSecond = state.strayKills.pace.perSecond = settings.recoveriesPerSecond;
    state.protection.threshold = settings.protectAfterFailures;
    if (maintenanceLeadMs === settings.maintenanceLeadMs) return;
    for (const node of state.cluster.nodes.values()) state.cluster.changed.add(node);
  }

  handle(event: SchedulerEvent): void {
    handleEvent(this.#state, event);
  }

  disconnected(): void {
    endSubscription(this.#state);
  }

  /** Call before sending GET_AGENTS, and what it returns with the answer. */
  beginAgentSync(): (answer: v1.master.Response.GetAgents.$Properties) => void {
    const { cluster, settings } = this.#state;
    cluster.agents.beginSync();
    return (answer) => cluster.syncAgents(answer, settings);
  }

  get hasMaintenanceWindows(): boolean {
    return this.#state.cluster.windowCount > 0;
  }

  /** Call before sending GET_MAINTENANCE_SCHEDULE, and what it returns with the answer. */
  beginScheduleSync(): (schedule: v1.maintenance.Schedule.$Properties) => void {
    const askedAtMs = this.#state.nowMs;
    return (schedule) => applySchedule(this.#state, schedule, askedAtMs);
  }

  /** Call before the first SUBSCRIBE of a store without a framework id. */
  noteRegistering(): void {
    this.#state.scheduler = { ...this.#state.scheduler, isRegistering: true };
  }

  /** A store that is held needs the master's list of tasks. */
  get needsListedTasks(): boolean {
    return this.#state.isHeld && !this.#state.listedPorts;
  }

  /** The answer to GET_TASKS, or an empty one if the master gave none. */
  noteListedTasks(answer: v1.master.Response.GetTasks.$Properties): void {
    for (const update of readListedTasks(this.#state, answer)) applyUpdate(this.#state, update);
  }

  /** Brings the views up to date with the events so far. */
  settle(): void {
    settle(this.#state);
  }

  /** Reserves room for about `maxTasks` tasks at most, and queues the calls that are due. */
  plan(maxTasks: number): Build[] {
    const state = this.#state;
    settle(state);
    if (!state.subscription) return [];
    const builds = startLaunches(state, place(state, maxTasks));
    if (builds.length > 0) state.demand.noteLaunch(state.nowMs);
    reviewTouchedJobs(state);
    declineExpiredOffers(state);
    queueDueCalls(state);
    return builds;
  }

  /** Without a result, the builder failed. */
  finishBuild(build: Build, result: BuiltBatch | undefined): void {
    finishBuild(this.#state, build, result);
  }

  takeStep(): Step {
    reviewTouchedJobs(this.#state);
    return this.#state.outbox.take(this.#state.takeSchedulerWrite());
  }
}

function queueDueCalls({ outbox, demand, queue, reconciler, kills, isHeld, nowMs }: State): void {
  demand.setWanted(queue.waiting.size > 0, nowMs);
  const demanded = demand.takeCall(nowMs);
  if (demanded) outbox.calls.push({ message: demanded, onEnd: () => demand.callEnded() });
  for (const message of reconciler.takeCalls(nowMs)) outbox.calls.push({ message });
  if (!isHeld) for (const message of kills.takeCalls(nowMs)) outbox.calls.push({ message });
}
