// What happened, kept for people to read. No term loads it, and an entry outlives its job until it is pruned by age.

interface Entry {
  /** From the counter of runs, so it is unique among all kinds, and a later entry has a higher one. */
  readonly id: number;
  readonly atMs: number;
}

/** Who asks for a change. */
export interface Author {
  readonly actor: string;
  /** Where the request came from. */
  readonly address: string;
}

/** What a request did to one object. It holds no job file and no secret. */
export interface Change {
  /** The kind of object and what was done to it, such as `job.scale`. */
  readonly action: string;
  /** What was changed, such as a job, a pool or a host. */
  readonly object: string;
  /** The object's version after the change, if it has versions. */
  readonly version?: number | undefined;
  /** A few words for people. */
  readonly detail?: string | undefined;
  /** The name of the job that it concerns, if there is one. */
  readonly job?: string | undefined;
  /** Moving a job concerns two pools, and a change to the whole cluster concerns none. */
  readonly pools: readonly string[];
}

export interface AuditEntry extends Entry, Author, Change {
  readonly kind: 'audit';
}

export type PreemptionOutcome = 'placed' | 'placed-elsewhere' | 'withdrawn' | 'lost';

export interface Victim {
  readonly taskId: string;
  readonly job: string;
  readonly pool: string;
}

/** Tasks were stopped to make room for an instance. It concerns the victims' jobs and pools too. */
export interface PreemptionEntry extends Entry {
  readonly kind: 'preemption';
  readonly job: string;
  readonly instance: number;
  readonly pool: string;
  readonly agentId: string;
  readonly hostname: string;
  readonly reason: 'priority' | 'reclaim';
  readonly victims: readonly Victim[];
  /** The entry is written again once this is known. */
  readonly outcome?: PreemptionOutcome | undefined;
}

export type LogEntry = AuditEntry | PreemptionEntry;
