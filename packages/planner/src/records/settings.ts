import type { NamingOptions } from '@paceline/taskbuilder';

/** All but `roles`, `naming` and `reservationLabels` may be changed while the planner runs. */
export interface PlannerSettings {
  readonly roles: readonly string[];
  readonly naming: NamingOptions;
  /** A reservation with labels is ours only if one of them is listed here, as `KEY` or `KEY=VALUE`. */
  readonly reservationLabels?: readonly string[] | undefined;
  /** How long an unused offer is kept, to pool it with later ones. Five times as long while launches are behind. */
  readonly offerHoldMs: number;
  /** How long the master withholds a declined offer. New work lifts that at once. */
  readonly refuseMs: number;
  readonly reconcileIntervalMs: number;
  /** How long before a Mesos maintenance window its agent is drained. */
  readonly maintenanceLeadMs: number;
  readonly killsPerSecond: number;
  /** For kills of unknown tasks, and again for replacements of tasks in doubt. */
  readonly recoveriesPerSecond: number;
  /** Kills of more unknown tasks than this wait for an operator. */
  readonly confirmAboveTasks: number;
  /** So do replacements, when the tasks in doubt are more than `confirmAboveTasks` and more than this share of all. */
  readonly confirmAboveShare: number;
  /** Failed starts in a row that make the fleet PROTECTED. 0 turns protection off. */
  readonly protectAfterFailures: number;
  /** How long tasks that were given up, and hosts without agents are remembered. */
  readonly historyMaxAgeMs: number;
  readonly historyMaxFinishedJobs: number;
  /** How many instances one turn may sweep, and again how many it may start to replace. */
  readonly instancesPerTurn: number;
}

export const DEFAULT_PLANNER_SETTINGS: PlannerSettings = {
  roles: ['*'],
  naming: {},
  offerHoldMs: 2000,
  refuseMs: 60_000,
  reconcileIntervalMs: 15 * 60_000,
  maintenanceLeadMs: 2 * 3_600_000,
  killsPerSecond: 5000,
  recoveriesPerSecond: 50,
  confirmAboveTasks: 10,
  confirmAboveShare: 0.4,
  protectAfterFailures: 10,
  historyMaxAgeMs: 14 * 86_400_000,
  historyMaxFinishedJobs: 20_000,
  instancesPerTurn: 2000,
};
