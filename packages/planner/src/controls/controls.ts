import { FailureProtection, type FailedStart, type FleetStatus } from '@paceline/fleet';
import { timeText } from '@paceline/text';
import type { Context } from '../records/context.js';
import type { JobRecord, SchedulerRecord, Write } from '../records/stored.js';

export interface Subscription {
  /** Counts this term's subscriptions. */
  readonly id: number;
  readonly sinceMs: number;
  /** How many tasks we had when it began. */
  readonly taskCount: number;
}

/** The latest attempt to finish the fleet's transition. It is not stored, since a new leader tries at once. */
export interface HandlerFailure {
  readonly message: string;
  readonly attempts: number;
  readonly atMs: number;
}

export function newSchedulerRecord(nowMs: number): SchedulerRecord {
  const fleet = { status: 'RUNNING', lastStatusUpdatedTime: timeText(nowMs) } as const;
  return { lastRun: 0, launchesPaused: false, fleet, protectedBy: [] };
}

/** The switches that hold for every job: the subscription, the fleet's status, a pause, and the hold of an old store. */
export class Controls {
  subscription: Subscription | undefined = undefined;
  /** Since when launches have been possible without a break. Patience and deadlines count from here at the earliest. */
  launchingSinceMs = 0;
  handlerFailure: HandlerFailure | undefined = undefined;
  readonly protection: FailureProtection;
  readonly #context: Context;
  readonly #onChange: (affectsKills: boolean) => void;
  #record: SchedulerRecord;
  #written: SchedulerRecord | undefined;
  #subscriptionCount = 0;

  constructor(context: Context, stored: SchedulerRecord | undefined, onChange: (affectsKills: boolean) => void) {
    this.#context = context;
    this.#written = stored;
    this.#record = stored ?? newSchedulerRecord(context.nowMs);
    this.#onChange = onChange;
    this.protection = new FailureProtection(context.settings.protectAfterFailures);
  }

  get record(): SchedulerRecord {
    return this.#record;
  }

  /** The store is older than the cluster, and an operator has yet to confirm that it is the right one. */
  get isHeld(): boolean {
    return this.#record.restore !== undefined;
  }

  get mayKill(): boolean {
    return !this.isHeld;
  }

  get isFleetStopping(): boolean {
    const { status } = this.#record.fleet;
    return status === 'STOP_REQUESTED' || status === 'STOPPING' || status === 'STOPPED';
  }

  mayLaunch({ rollout }: JobRecord): boolean {
    const { launchesPaused, fleet } = this.#record;
    if (launchesPaused || this.isHeld) return false;
    const isRollingBack = rollout?.kind === 'rollback' && rollout.state === 'rolling';
    return fleet.status === 'RUNNING' || (fleet.status === 'PROTECTED' && isRollingBack);
  }

  /** For changes that alter neither what may be launched nor what may be killed. */
  save(changes: Partial<SchedulerRecord>): void {
    this.#record = { ...this.#record, ...changes };
  }

  /** Has every job reviewed. */
  switch(changes: Partial<SchedulerRecord>): void {
    const { mayKill, isFleetStopping } = this;
    this.save(changes);
    this.launchingSinceMs = this.#context.nowMs;
    this.#onChange(mayKill !== this.mayKill || isFleetStopping !== this.isFleetStopping);
  }

  noteSubscribed(frameworkId: string, taskCount: number): void {
    const { nowMs } = this.#context;
    if (frameworkId !== this.#record.frameworkId) this.save({ frameworkId, isRegistering: undefined });
    this.subscription = { id: ++this.#subscriptionCount, sinceMs: nowMs, taskCount };
    this.launchingSinceMs = nowMs;
  }

  noteDisconnected(): void {
    this.subscription = undefined;
  }

  setFleetStatus(status: FleetStatus, atMs: number = this.#context.nowMs): void {
    const protectedBy = status === 'PROTECTED' ? this.protection.failures : [];
    this.protection.reset();
    this.handlerFailure = undefined;
    this.#context.step.notices.push({ type: 'fleet', status });
    this.switch({ fleet: { status, lastStatusUpdatedTime: timeText(atMs) }, protectedBy });
  }

  noteHandlerFailure(message: string): void {
    const attempts = (this.handlerFailure?.attempts ?? 0) + 1;
    const { status } = this.#record.fleet;
    if (status === 'STOPPING' || status === 'STARTING')
      this.handlerFailure = { message, attempts, atMs: this.#context.nowMs };
  }

  noteFailedStart(failure: FailedStart): void {
    if (!this.protection.recordFailedStart(failure) || this.#record.fleet.status !== 'RUNNING') return;
    this.setFleetStatus('PROTECTED');
    const cause = 'Tasks of several jobs keep failing to start on several agents, so only rollbacks are launched.';
    const remedy = 'See `paceline fleet status`, mend the cause, and run `paceline fleet start`.';
    this.#context.step.warn('fleet-protected', `${cause} ${remedy}`);
  }

  takeWrites(): Write[] {
    const runs = this.#context.runs.takeChange();
    if (runs) this.save(runs);
    if (this.#record === this.#written) return [];
    this.#written = this.#record;
    return [{ type: 'scheduler', record: this.#record }];
  }
}
