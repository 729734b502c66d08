// What is stored of a job's wait for its parents.

/** A job has one until it is released, so a release is stored by removing it. */
export interface AwaitingRecord {
  /** Before a `start` nothing is launched. Before an `update`, a service goes on with its earlier version. */
  readonly what: 'start' | 'update';
  readonly sinceMs: number;
  /** The parents that were deleted meanwhile. Nothing else tells them from those that are yet to be submitted. */
  readonly deleted?: readonly string[] | undefined;
}
