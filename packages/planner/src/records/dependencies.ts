// What is stored of a job's wait for its parents.

/** A job has one until it is released, so a release is stored by removing it. */
export interface AwaitingRecord {
  /** Before a `start` nothing is launched. Before an `update`, a service goes on with its earlier version. */
  readonly what: 'start' | 'update';
  readonly sinceMs: number;
  /** The parents that were deleted meanwhile. Nothing else tells them from those that are yet to be submitted. */
  readonly deleted?: readonly string[] | undefined;
}

/** The latest result of one parent of a template with `on: after`. */
export interface ResultRecord {
  readonly job: string;
  /** With `taskVersion` it grows from each result to the next, even if the job is deleted and made again. */
  readonly firstRun: number;
  readonly taskVersion: number;
  /** A child has fired for it, or it came while the template was suspended. */
  readonly isUsed: boolean;
  readonly atMs: number;
}
