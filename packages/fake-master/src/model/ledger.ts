// The master's own books, which a test can hold against what a scheduler claims.
import type { v1 } from '@paceline/mesos/codec';
import type { ResourceSummary } from '../resources/summary.js';
import type { LatencySummary } from './latencies.js';

export type TaskStateName = keyof typeof v1.TaskState;
export type CallName = keyof typeof v1.scheduler.Call.Type;
export type OperationName = keyof typeof v1.Offer.Operation.Type;

/** An operation on reservations or volumes that an agent has carried out. */
export interface AppliedOperation {
  readonly type: OperationName;
  readonly agentId: string;
  readonly hostname: string;
  /** Not set for an operator's. */
  readonly frameworkId: string | undefined;
  readonly operationId: string | undefined;
  readonly consumed: readonly ResourceSummary[];
  readonly produced: readonly ResourceSummary[];
}

export interface LedgerCounts {
  /** Tasks that passed validation. */
  launches: number;
  /** Distinct `<job>-<instance>` among them, for ids of the form `<job>-<instance>-<run>`. */
  instancesLaunched: number;
  /** Instances launched more than once, retries included. */
  doubledInstances: number;
  /** Launches while another task of the instance had not ended. */
  overlappingLaunches: number;
  /** Launches after a task of the instance had finished. */
  launchesAfterSuccess: number;
  /** Launches with an id of another form, or beyond the ledger's room. A sidecar is not one of them. */
  untrackedLaunches: number;
  /** Tasks refused with TASK_ERROR, overcommits included. */
  invalidTasks: number;
  /** Tasks that asked for more than their offers had left. */
  overcommits: number;
  /** Tasks dropped for a spent, rescinded or otherwise invalid offer. */
  staleLaunches: number;
  offers: number;
  rescinds: number;
  updatesSent: number;
  /** Acknowledgements that matched an update. */
  acknowledgements: number;
  /** Updates that agents hold, sent or still queued. */
  unacknowledgedUpdates: number;
  /** Operations on reservations and volumes that agents have carried out. */
  operations: number;
  /** Those that the master refused although their offers were valid. */
  invalidOperations: number;
  /** Calls that a fault dropped. */
  droppedCalls: number;
}

export interface LedgerReport extends Readonly<LedgerCounts> {
  /** What is true on the agents: how many are in each live state, and how many have ended in each other. */
  readonly tasksByState: Readonly<Record<TaskStateName, number>>;
  /** Acknowledged updates, by their state. */
  readonly acknowledgedByState: Readonly<Record<TaskStateName, number>>;
  readonly calls: Readonly<Record<CallName, number>>;
  readonly outstandingOffers: number;
  /** Operations with an id that are pending, or whose feedback is not yet acknowledged. */
  readonly openOperations: number;
  /** The first few ids that doubled an instance, and the first few refusals. */
  readonly doubledExamples: readonly string[];
  readonly invalidExamples: readonly string[];
  /** Wall-clock times, or null before the first. */
  readonly firstOfferAtMs: number | null;
  readonly firstLaunchAtMs: number | null;
  readonly lastLaunchAtMs: number | null;
  readonly lastAckAtMs: number | null;
  readonly offerToAcceptMs: LatencySummary;
}

export interface Ledger<Report = LedgerReport> {
  read(): Report;
  launchesOf(job: string, instance: number): number;
  /** Indexed by instance, up to the highest that was launched. */
  launchesByInstance(job: string): number[];
  /** The last 10,000, oldest first. */
  operations(): AppliedOperation[];
  /** Starts `offerToAcceptMs` afresh, as after a warm-up. */
  resetLatencies(): void;
}
