// What the engine is given: real ones by the app, virtual ones by the simulation.
import type { AcksCallback, SubscriptionListener } from '@paceline/mesos';
import type { PackedIds, SchedulerCall, v1 } from '@paceline/mesos/codec';
import type { StoredState, Write } from '@paceline/planner';
import type { BuildBatch, BuiltBatch } from '@paceline/taskbuilder';

export interface Clock {
  wallMs(): number;
  /** Never steps, unlike the wall clock. */
  monotonicMs(): number;
  /** Returns a function that cancels the timer. */
  setTimer(delayMs: number, run: () => void): () => void;
  /** Runs once the input that is ready now has been handled. */
  defer(run: () => void): void;
}

/** `SchedulerClient` fits this. */
export interface Master {
  subscribe(frameworkId: string | undefined, listener: SubscriptionListener): void;
  unsubscribe(): void;
  send(call: SchedulerCall): Promise<void>;
  acknowledgeBatch(acks: PackedIds, done: AcksCallback, withinMs: number): void;
  readonly hasUnansweredSubscribe: boolean;
}

/** `OperatorClient` fits this. */
export interface Operator {
  getAgents(): Promise<v1.master.Response.GetAgents.$Properties>;
  getFrameworks(): Promise<v1.master.Response.GetFrameworks.$Properties>;
  getMaintenanceSchedule(): Promise<v1.maintenance.Schedule.$Properties>;
  getTasks(): Promise<v1.master.Response.GetTasks.$Properties>;
}

export interface Builder {
  /** How many batches it can usefully hold at once. */
  readonly concurrency: number;
  build(batch: BuildBatch): Promise<BuiltBatch>;
}

export type LeaseAnswer =
  /** Counted from before the request. Infinity where only one process can open the store. */
  (
    | { readonly leading: true; readonly leaseMs: number }
    | { readonly leading: false; readonly leaderUrl: string | undefined }
  ) & {
    /**
     * Names what the store holds: two answers have the same one only if nothing was committed between them. A standby is
     * given it only while the leader is silent, when it is worth loading the store ahead.
     */
    readonly revision?: string | undefined;
  };

export interface Store {
  /** Set while the store cannot vouch for its data, although it may still answer. The scheduler is then not ready. */
  readonly problem?: string | undefined;
  /**
   * Takes the lease if it is free, lapsed or already ours, which fences every earlier term, and then migrates. It may
   * also take it early from a holder whose connection has ended. That holder may live, and learn of it only later.
   */
  acquireLease(ownUrl: string): Promise<LeaseAnswer>;
  /** Rejects with `lease-lost` once another term has taken the lease. It never waits behind a commit for long. */
  renewLease(): Promise<void>;
  releaseLease(): Promise<void>;
  load(): Promise<StoredState>;
  /** All or nothing, and durable when it resolves. One that rejects may still have landed. One at a time. */
  commit(writes: readonly Write[]): Promise<void>;
}

/** `unavailable` (a full disk, a lost database) passes by itself. The others do not. */
export type StoreErrorCode = 'unavailable' | 'lease-lost' | 'newer-format' | 'in-use' | 'bad-store' | 'bad-backup';

export class StoreError extends Error {
  override readonly name = 'StoreError';
  readonly code: StoreErrorCode;

  constructor(code: StoreErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
