import type { Claim } from '@paceline/core';
import type { SchedulerCall, UpdateBatch } from '@paceline/mesos/codec';
import type { ReadinessSpec } from '@paceline/taskbuilder';
import type { Notice, WarningCode } from './notices.js';
import type { TaskStatus, Write } from './stored.js';

export interface Decline {
  readonly offerIds: string[];
  readonly refuseSeconds: number;
  /** Offers belong to one subscription, and end with it. */
  readonly subscriptionId: number | undefined;
  readonly decidedAtMs: number;
  /** The launch whose ACCEPT this makes sure cannot land any more. */
  readonly launchId?: number;
}

/** Ask `admitCall` just before sending one, and tell `endCall` how it went. */
export interface Call {
  readonly message: SchedulerCall;
  /** For an ACCEPT. `offeredAtMs` is when its newest offer arrived. */
  readonly launch?: { readonly id: number; readonly taskCount: number; readonly offeredAtMs: number };
  readonly decline?: Decline;
  /** For an ACCEPT that changes volumes or reservations. */
  readonly claim?: Claim;
}

/** What the planner decided between two commits. Nothing else in a step may happen before its writes are durable. */
export interface Step {
  readonly writes: readonly Write[];
  readonly calls: readonly Call[];
  /** To be acknowledged and published. */
  readonly updates: readonly UpdateBatch[];
  /** By task id: the ends among them of which we know more than Mesos says. */
  readonly explainedEnds: ReadonlyMap<string, TaskStatus>;
  /** By task id: the checks whose results are among them. */
  readonly readinessChecks: ReadonlyMap<string, ReadinessSpec>;
  readonly notices: readonly Notice[];
}

/** The step that is being gathered. */
export class PendingStep {
  writes: Write[] = [];
  calls: Call[] = [];
  updates: UpdateBatch[] = [];
  explainedEnds = new Map<string, TaskStatus>();
  readinessChecks = new Map<string, ReadinessSpec>();
  notices: Notice[] = [];
  /** They go last, so that nothing written before them brings the removed rows back. */
  removals: Write[] = [];
  launchedTasks = 0;
  updateCount = 0;

  addUpdates(updates: UpdateBatch): void {
    this.updates.push(updates);
    this.updateCount += updates.length;
  }

  warn(code: WarningCode, message: string): void {
    this.notices.push({ type: 'warning', code, message });
  }

  /** The owners hand in `changed` only now, so a record that changed many times is written once. */
  take(changed: readonly Write[], last: readonly Write[]): Step {
    const { calls, updates, explainedEnds, readinessChecks, notices } = this;
    const writes = this.writes.concat(changed, this.removals, last);
    [this.writes, this.calls, this.updates, this.notices, this.removals] = [[], [], [], [], []];
    this.explainedEnds = new Map();
    this.readinessChecks = new Map();
    this.launchedTasks = this.updateCount = 0;
    return { writes, calls, updates, explainedEnds, readinessChecks, notices };
  }
}
