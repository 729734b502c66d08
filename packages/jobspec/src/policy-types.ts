/** How a job wants to be scheduled, with every default filled in and every duration in milliseconds. */
export interface JobPolicy {
  /** Higher goes first. */
  readonly priority: number;
  /** Use only offers made to this role. Undefined means any of the scheduler's roles. */
  readonly role: string | undefined;
  readonly placement: 'pack' | 'spread';
  readonly constraints: readonly Constraint[];
  /** How often a batch instance runs again after a failure. */
  readonly retries: number;
  readonly backoff: { readonly initialMs: number; readonly factor: number; readonly maxMs: number };
  readonly update: UpdatePolicy;
  /** How long a task may be unreachable before it is replaced. Infinity means never. */
  readonly replaceUnreachableAfterMs: number;
  /** How long a service's task is out of the endpoints before its KILL. */
  readonly killDelayMs: number;
}

export interface UpdatePolicy {
  /** In instances. At least one of the two limits is above 0. */
  readonly maxSurge: number;
  readonly maxUnavailable: number;
  /** A task that writes to its host surges only onto another one. True unless the job sets `maxSurge`. */
  readonly surgesApart: boolean;
  /** With no other host for such a surge, stop the old task first. True unless the job sets `maxUnavailable` to 0. */
  readonly inPlaceWhenApart: boolean;
  /** With no room for a surge, replace one instance in place. True unless the job sets `maxUnavailable`. */
  readonly inPlaceWhenFull: boolean;
  /** How long a new task must stay ready before it counts. */
  readonly minReadyMs: number;
  /** The rollout fails after this long without progress, or after `maxFailures` failed new tasks. */
  readonly deadlineMs: number;
  readonly maxFailures: number;
  readonly autoRollback: boolean;
}

/** `field` is `hostname` (also for `@hostname`), `@region`, `@zone` or an attribute; `text` reads as the user wrote it. */
export type Constraint = { readonly field: string; readonly text: string } & (
  | {
      /** IS, CLUSTER with a value, LIKE, UNLIKE. The value is undefined when the agent lacks the field. */ readonly kind: 'match';
      readonly admits: (value: string | undefined) => boolean;
    }
  | { /** UNIQUE, MAX_PER. */ readonly kind: 'limit'; readonly maxPerValue: number }
  | { /** CLUSTER without a value. */ readonly kind: 'together' }
  | { /** GROUP_BY. */ readonly kind: 'even'; readonly minValues: number }
);
