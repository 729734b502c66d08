import type { CheckResult, SchedulerEvent, UpdateBatch, v1 } from '@paceline/mesos/codec';
import type { BuiltBatch } from '@paceline/taskbuilder';
import { commandsOf } from './commands/commands.js';
import type { Commands } from './commands/types.js';
import { startHousekeeping } from './events/housekeeping.js';
import { Owners } from './events/owners.js';
import { applyProbeResult } from './events/probe-results.js';
import { settle } from './events/settle.js';
import { endSubscription, handleEvent } from './events/subscription.js';
import { applyUpdate, applyUpdates } from './events/updates.js';
import type { Build } from './launches/launch.js';
import type { Allowance } from './placement/pass.js';
import type { Context } from './records/context.js';
import type { Author } from './records/log.js';
import { Runs } from './records/runs.js';
import type { PlannerSettings } from './records/settings.js';
import type { Sliced } from './records/slices.js';
import { PendingStep, type Call, type Step } from './records/step.js';
import type { SchedulerRecord, StoredState } from './records/stored.js';
import { Timers } from './records/timers.js';
import { load } from './recovery/load.js';
import { Exposure } from './secrets/exposure.js';
import type { Probe } from './tasks/probes.js';
import type { Views } from './views/types.js';
import { viewsOf } from './views/views.js';
import { reconcileDirty } from './workloads/instances.js';

type OwnContext = { -readonly [Key in keyof Context]: Context[Key] };

/** Decides everything for one term of leadership. It reads no clock and does no I/O: events go in, steps come out. */
export class Planner {
  readonly views: Views;
  readonly exposure: Exposure;
  readonly commandsFor: (author: Author) => Commands;
  readonly #context: OwnContext;
  readonly #owners: Owners;

  static *load(stored: StoredState, settings: PlannerSettings, nowMs: number): Sliced<Planner> {
    const runs = new Runs(stored.scheduler ?? { lastRun: 0 }, nowMs);
    const context = { nowMs, settings, step: new PendingStep(), timers: new Timers(), runs };
    const owners = new Owners(context, stored);
    yield* load(owners, stored);
    return new Planner(context, owners);
  }

  private constructor(context: OwnContext, owners: Owners) {
    this.#context = context;
    this.#owners = owners;
    this.views = viewsOf(owners);
    this.exposure = new Exposure(owners);
    this.commandsFor = commandsOf(owners);
    this.configure(context.settings);
    owners.servicePorts.lookForClashes();
    startHousekeeping(owners);
    settle(owners);
  }

  get scheduler(): SchedulerRecord {
    return this.#owners.controls.record;
  }

  /** Stored tasks that have not ended. */
  get taskCount(): number {
    return this.#owners.tasks.stored.size;
  }

  /** Updates that wait for the next step. */
  get gatheredUpdates(): number {
    return this.#context.step.updateCount;
  }

  /** Built tasks that wait for the next step. */
  get gatheredTasks(): number {
    return this.#context.step.launchedTasks;
  }

  get hasMaintenanceWindows(): boolean {
    return this.#owners.cluster.windowCount > 0;
  }

  /** How many agents a daemon follows while only the master's list can tell of a new one. Otherwise it is undefined. */
  get agentsToWatch(): number | undefined {
    const { cluster, daemons, placement } = this.#owners;
    return daemons.isAnyRunning && cluster.hasBeenListed && !placement.wantsOffers ? cluster.agentCount : undefined;
  }

  /** A store that is held needs the master's list of tasks. */
  get needsListedTasks(): boolean {
    return this.#owners.restore.needsListedTasks;
  }

  /** When `turn` must next be called though nothing happens. */
  get nextDueAtMs(): number {
    const { controls, cluster, offers, tasks, placement, sweeps, doubts, strays } = this.#owners;
    if (cluster.hasChangedAgents || sweeps.isDue || this.#owners.schedules.isDue) return -Infinity;
    const atMs = Math.min(this.#context.timers.nextDueAtMs, doubts.safeguard.nextDueAtMs, strays.safeguard.nextDueAtMs);
    if (!controls.subscription) return atMs;
    const killAtMs = controls.mayKill ? tasks.kills.nextDueAtMs : Infinity;
    const expiryAtMs = cluster.pool.nextDueAtMs + placement.extraHoldMs;
    return Math.min(
      atMs,
      killAtMs,
      this.#owners.probes.nextDueAtMs,
      expiryAtMs,
      offers.demand.nextDueAtMs,
      tasks.reconciler.nextDueAtMs,
    );
  }

  /** The first time never jumps. The second is the wall clock's, which can. */
  setTime(nowMs: number, wallMs = nowMs): void {
    this.#context.nowMs = nowMs;
    this.#owners.schedules.noteWallTime(wallMs);
  }

  configure(settings: PlannerSettings): void {
    const { controls, cluster, tasks, doubts, strays } = this.#owners;
    const { roles, principal, naming, reservationLabels, maintenanceLeadMs, keyring } = this.#context.settings;
    this.#context.settings = { ...settings, roles, principal, naming, reservationLabels };
    cluster.pool.holdMs = settings.offerHoldMs;
    tasks.kills.setRate(settings.killsPerSecond);
    doubts.safeguard.pace.perSecond = strays.safeguard.pace.perSecond = settings.recoveriesPerSecond;
    controls.protection.threshold = settings.protectAfterFailures;
    if (maintenanceLeadMs !== settings.maintenanceLeadMs) cluster.markAllChanged();
    if (keyring !== settings.keyring) this.#owners.secrets.reviewJobs();
  }

  handle(event: SchedulerEvent): void {
    handleEvent(this.#owners, event);
  }

  /** Returns how many of them came from an agent that it does not know. */
  handleUpdates(updates: UpdateBatch): number {
    return applyUpdates(this.#owners, updates);
  }

  disconnected(): void {
    endSubscription(this.#owners);
  }

  /** Call before the first SUBSCRIBE of a store without a framework id. */
  noteRegistering(): void {
    this.#owners.controls.save({ isRegistering: true });
  }

  /** An attempt to finish the fleet's stop or start has failed. */
  noteFleetFailure(message: string): void {
    this.#owners.controls.noteHandlerFailure(message);
  }

  /** Call before sending GET_AGENTS, and what it returns with the answer. An old answer is from before the term. */
  beginAgentSync(isOld = false): (answer: v1.master.Response.GetAgents.$Properties) => Sliced {
    const { cluster, tasks } = this.#owners;
    cluster.directory.beginSync();
    return (answer) => cluster.syncAgents(answer, isOld, (agent) => tasks.on(agent).used);
  }

  /** The same, for GET_MAINTENANCE_SCHEDULE. */
  beginScheduleSync(): (schedule: v1.maintenance.Schedule.$Properties) => void {
    const askedAtMs = this.#context.nowMs;
    return (schedule) => this.#owners.maintenance.applySchedule(schedule, askedAtMs);
  }

  /** The answer to GET_TASKS, or an empty one if the master gave none. */
  noteListedTasks(answer: v1.master.Response.GetTasks.$Properties): void {
    for (const update of this.#owners.restore.readListedTasks(answer)) applyUpdate(this.#owners, update);
  }

  /** Brings the views up to date with the events so far. */
  settle(): void {
    settle(this.#owners);
  }

  /** Sweeps, settles, places, and queues the calls that are due. Each has a budget, so a turn is always short. */
  turn(allowance: Allowance): Build[] {
    const { controls, offers, tasks, placement, launches, replacements, sweeps, reviewer } = this.#owners;
    const { step, nowMs, settings } = this.#context;
    replacements.budget = settings.instancesPerTurn;
    this.#owners.schedules.advance();
    sweeps.advance();
    settle(this.#owners);
    if (!controls.subscription) return [];
    this.#owners.preemptions.catchUp();
    const builds = launches.start(placement.place(allowance));
    if (builds.length > 0) offers.demand.noteLaunch(nowMs);
    reviewer.reviewDirty();
    this.#owners.preemptors.advance();
    this.#owners.gangPreemptors.advance();
    placement.declineUnusedOffers();
    offers.queueDemand(placement.wantsOffers || this.#owners.daemons.wantOffers);
    for (const message of tasks.reconciler.takeCalls(nowMs)) step.calls.push({ message });
    if (controls.mayKill)
      for (const message of tasks.kills.takeCalls(nowMs, settings.instancesPerTurn)) step.calls.push({ message });
    return builds;
  }

  /** Without a result, the builder failed. */
  finishBuild(build: Build, result: BuiltBatch | undefined): void {
    reconcileDirty(this.#owners);
    this.#owners.launches.finishBuild(build, result);
  }

  /** Without a subscription, a task may have ended unheard, and its port may be another's. */
  takeProbes(): Probe[] {
    return this.#owners.controls.subscription ? this.#owners.probes.take() : [];
  }

  finishProbe(probe: Probe, result: CheckResult): void {
    applyProbeResult(this.#owners, probe, result);
  }

  takeStep(): Step {
    const { controls, jobs, tasks, reviewer } = this.#owners;
    reviewer.reviewDirty();
    return this.#context.step.take([...tasks.writes.take(), ...jobs.takeWrites()], controls.takeWrites());
  }

  /** The call is about to leave. False means that it must be dropped. */
  admitCall({ launch, claim }: Call): boolean {
    reconcileDirty(this.#owners);
    if (claim) return this.#owners.placement.homes.operations.admit(claim);
    return !launch || this.#owners.launches.admit(launch.id);
  }

  endCall({ message, launch, decline, claim }: Call, wasAnswered: boolean): void {
    const { offers, launches } = this.#owners;
    if (launch) launches.endAccept(launch.id, wasAnswered);
    if (claim) this.#owners.placement.homes.operations.end(claim, wasAnswered);
    if (decline) offers.endDecline(decline, wasAnswered);
    if (decline?.launchId !== undefined && wasAnswered) launches.noteDeclined(decline.launchId);
    if (message.type === 'suppress' || message.type === 'revive') offers.demand.callEnded();
  }
}
