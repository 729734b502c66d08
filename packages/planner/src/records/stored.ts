// What is stored. Everything here is immutable and survives JSON, with an absent field read as undefined.
import type { Health, Range, TaskState } from '@paceline/core';
import type { FleetRecord, FailedStart } from '@paceline/fleet';
import type { JobSpec } from '@paceline/jobspec';
import type { MesosTaskState, StatusReport } from '@paceline/mesos/codec';
import type { AgentInstanceRecord } from './daemons.js';
import type { AwaitingRecord, ResultRecord } from './dependencies.js';
import { kindOf } from './kinds.js';
import type { LogEntry, PreemptionEntry } from './log.js';
import type { PoolRecord } from './pools.js';
import type { ScheduleRecord } from './schedules.js';
import type { SecretRecord } from './secrets.js';
import type { VolumeRecord } from './volumes.js';

/** The scheduler's own state. A new store has none. */
export interface SchedulerRecord {
  readonly frameworkId?: string | undefined;
  /** A SUBSCRIBE without an id may have left, so a framework of our name that has no tasks may be our own. */
  readonly isRegistering?: boolean | undefined;
  /** The highest number given out as a task's run or a job's id. */
  readonly lastRun: number;
  /** A task with a higher run proves the store old. By default it is `lastRun`. */
  readonly lastLaunchedRun?: number | undefined;
  readonly launchesPaused: boolean;
  /** After a restore, or in a store that proved old: `waiting` does not subscribe, and `held` neither launches nor kills. */
  readonly restore?: 'waiting' | 'held' | undefined;
  /** When the last such hold ended. No schedule fires for an earlier time. */
  readonly confirmedAtMs?: number | undefined;
  readonly fleet: FleetRecord;
  /** The failed starts that made the fleet PROTECTED. */
  readonly protectedBy: readonly FailedStart[];
  /** How many tasks were preempted in each second of the minute before the last preemption. */
  readonly recentVictims?: readonly { readonly atMs: number; readonly count: number }[] | undefined;
}

export interface JobRecord {
  /** Tells a job from an earlier one of the same name. */
  readonly id: number;
  readonly name: string;
  /** The version that instances should run. */
  readonly version: number;
  /** The version that last changed what a task runs, if any has. */
  readonly taskVersion?: number | undefined;
  readonly execution: number;
  /** Runs below this belong to earlier executions, or were superseded within this one. */
  readonly executionFirstRun: number;
  readonly goal: 'run' | 'stop' | 'delete';
  /** It was started again before its stop had reached every task. Those with lower runs are still to be stopped. */
  readonly stopsRunsBelow?: number | undefined;
  /** The instance numbers in use. They have gaps only after a service with GROUP_BY or `least-ready` was scaled down. */
  readonly instanceNumbers: readonly Range[];
  readonly rollout?: RolloutRecord | undefined;
  /** Its execution or its update waits for the jobs in `after`. */
  readonly awaiting?: AwaitingRecord | undefined;
  /** Of a template with `on: after`. A parent that has had no result is left out. */
  readonly parentResults?: readonly ResultRecord[] | undefined;
  /** While an update is unfinished: the instances that it has yet to move, by the version that they keep. */
  readonly heldBack?: readonly HeldBack[] | undefined;
  /** The instances whose tasks, if launched under other constraints, break the job's. If it is absent, all do. */
  readonly misplaced?: readonly Range[] | undefined;
  /** By instance: its tasks with a lower run are to be replaced, at an operator's request. */
  readonly restartsBelowRun?: Readonly<Record<number, number>> | undefined;
  /** It is gone once the service has come up. */
  readonly startup?: StartupRecord | undefined;
  /** By version. Only a batch job, and a service that release 0.1.0 stored, has none. */
  readonly results?: Readonly<Record<number, VersionResult>> | undefined;
  /** Tasks of unknown version are replaced if they were adopted before this version. */
  readonly replacesUnknownBelowVersion?: number | undefined;
  /** No task was ready at this time, so those that were in doubt by then stay in the endpoints. */
  readonly keepsAddressesUpToMs?: number | undefined;
  /** Of this execution. */
  readonly lastFailure?: FailureRecord | undefined;
  /** Its task that was last preempted. */
  readonly lastPreempted?: { readonly taskId: string; readonly forJob: string; readonly atMs: number } | undefined;
  /** A service's instances that were preempted, and have had no task since. */
  readonly displaced?: readonly number[] | undefined;
  /** A daemon's instances whose task was stopped to make way for this version, and that have had none since. */
  readonly vacated?: HeldBack | undefined;
  /** When it last preempted for room that never came to it. */
  readonly lostPreemptionAtMs?: number | undefined;
  /** How often an instance has been tried again after a failure, since the job was made or last run again. */
  readonly restarts?: number | undefined;
  /** It has a schedule, or has had one. */
  readonly schedule?: ScheduleRecord | undefined;
  /** The template whose firing created it. */
  readonly parent?: { readonly id: number; readonly name: string } | undefined;
  /** Digests of the latest requests that had an idempotency key, oldest first. */
  readonly requestKeys: readonly string[];
  readonly createdAtMs: number;
  readonly updatedAtMs: number;
  /** When every instance of a batch execution had ended. */
  readonly finishedAtMs?: number | undefined;
  /** A gang's latest. */
  readonly attempt?: AttemptRecord | undefined;
}

export type AttemptEnd = 'success' | 'member' | 'timeout' | 'preemption' | 'change';

/** One launch of a whole gang. It is stored in the commit that stores its members. */
export interface AttemptRecord {
  readonly number: number;
  readonly execution: number;
  /** Its members have `size` runs in a row, from this one. */
  readonly firstRun: number;
  readonly size: number;
  readonly launchedAtMs: number;
  readonly successes: number;
  /** By this attempt and those before it. */
  readonly retriesSpent: number;
  /** A member's failure has been counted, so no other is. */
  readonly isCharged?: boolean | undefined;
  /** It has failed with no retry left, and the instances are yet to be marked so. */
  readonly isLast?: boolean | undefined;
  readonly endedBy?: AttemptEnd | undefined;
}

export interface HeldBack {
  readonly version: number;
  readonly instances: readonly Range[];
}

export interface FailureRecord {
  readonly taskId: string;
  readonly hostname: string;
  readonly reason: string | undefined;
  readonly message: string | undefined;
  readonly atMs: number;
}

export interface RolloutRecord {
  readonly kind: 'update' | 'rollback';
  readonly state: 'rolling' | 'done' | 'failed';
  /** The version that the job had before it or, for an update, before any unfinished ones that it took over from. */
  readonly fromVersion: number;
  readonly startedAtMs: number;
  /** How many instances were ready at the start. It is complete only with as many again. */
  readonly baseline: number;
  readonly failures: number;
  /** Why it failed or, for an automatic rollback, why the update before it did. */
  readonly reason?: string | undefined;
  /** An update has it until its promotion. */
  readonly canary?: CanaryRecord | undefined;
}

export interface CanaryRecord {
  /** It is `waiting` once all canaries have been available, even if one fails later. */
  readonly phase: 'moving' | 'waiting';
  readonly instances: readonly Range[];
  /** The update's `fromVersion` had a ready task at the start, so a rollback returns to it. */
  readonly hasWayBack: boolean;
  /** The job was restarted meanwhile, so tasks with a lower run are replaced at their instance's own version. */
  readonly restartsBelowRun?: number | undefined;
}

/** A service's way to having every instance available, since somebody last asked for that. */
export interface StartupRecord {
  readonly state: 'waiting' | 'failed';
  /** Only the failures of tasks from this run on count. */
  readonly firstRun: number;
  readonly failures: number;
  readonly reason?: string | undefined;
}

/** Every instance was seen available at the version; or that never happened, and its update or startup failed. */
export type VersionResult = 'available' | 'failed';

export interface VersionRecord {
  readonly jobId: number;
  readonly version: number;
  readonly spec: JobSpec;
  /** Raised by a restart, which makes tasks of an equal spec outdated. */
  readonly generation: number;
  /** The numbers of the ports that have `servicePort: auto`. */
  readonly assignedPorts?: readonly (readonly [name: string, servicePort: number])[] | undefined;
  /** In each version of a child: when its firing was due. */
  readonly scheduledAtMs?: number | undefined;
  readonly cause: 'create' | 'update' | 'scale' | 'restart' | 'rollback';
  readonly actor: string;
  readonly createdAtMs: number;
}

/** How far some instances of a batch job have come. It outlives the pruned history of their tasks. */
export interface ProgressRecord {
  readonly jobId: number;
  readonly page: number;
  /** A page of an earlier execution counts as empty. */
  readonly execution: number;
  /** Printable ASCII, about a kilobyte at most. */
  readonly marks: string;
}

/** An earlier execution of a batch job in which some instances failed for good. */
export interface FailedExecutionRecord {
  readonly jobId: number;
  readonly execution: number;
  /** How many instances the job had at its end, and how many of them had failed. */
  readonly instances: number;
  readonly failed: number;
  /** Its tasks have lower runs. */
  readonly belowRun: number;
  /** Those pages of its progress that have a failure. */
  readonly pages: readonly Pick<ProgressRecord, 'page' | 'marks'>[];
}

/** How long an instance that has failed waits before its next task. */
export interface BackoffRecord {
  readonly jobId: number;
  readonly instance: number;
  readonly failuresInARow: number;
  readonly notBeforeMs: number;
}

/** The earmark of a preemption that has no outcome yet. */
export interface PreemptionRecord {
  /** That of its entry. */
  readonly id: number;
  readonly jobId: number;
  /** The role that the room was made in, if the agent has reservations. */
  readonly role?: string | undefined;
  /** The log is never loaded, and the entry must be written again with its outcome. */
  readonly entry: PreemptionEntry;
}

export interface HostRecord {
  readonly hostname: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly mode: 'up' | 'draining';
  /** Only while it is draining, and not for a drain that release 0.1.0 began. */
  readonly drain?: DrainRecord | undefined;
  /** By agent id. A new id on the port of an old one has replaced it. */
  readonly agentPorts?: Readonly<Record<string, number>> | undefined;
}

export interface DrainRecord {
  readonly sinceMs: number;
  /** Who last asked for it. */
  readonly actor?: string | undefined;
  readonly reason?: string | undefined;
  /** When the tasks that are left get stopped, and how far ahead that was set. */
  readonly deadline?: { readonly atMs: number; readonly lengthMs: number } | undefined;
}

/** What is fixed at a task's launch. Its id is `<job>-<instance>-<run>`. */
export interface TaskLaunch {
  /** Unique in the store, and below 2^53. */
  readonly run: number;
  readonly jobId: number;
  readonly job: string;
  readonly instance: number;
  /** Negative if it is unknown: -3 is a task that was adopted while its job was at version 3. */
  readonly version: number;
  readonly execution: number;
  readonly agentId: string;
  readonly hostname: string;
  /** Host ports, in the order of the spec. */
  readonly ports: readonly number[];
  readonly launchedAtMs: number;
}

export type StopCause =
  | 'job-stopped'
  | 'scaled-down'
  | 'replaced'
  | 'drained'
  | 'drain-deadline'
  | 'surplus'
  | 'fleet-stopped'
  | 'time-limit'
  | 'launch-timeout'
  | 'given-up'
  | 'killed'
  | 'preempted'
  | 'gang'
  | 'restarted';

/** What a task's readiness check last found. It is `pending` until the first result. */
export interface Readiness {
  readonly state: 'pending' | 'passing' | 'failing';
  /** Of one that is failing, such as "status 503". */
  readonly fault?: string | undefined;
}

/** What Mesos last said of the main task or of one sidecar. */
export interface MemberStatus {
  /** The main task has none. */
  readonly name?: string | undefined;
  readonly mesosState?: MesosTaskState | undefined;
  /** As it was while the member ran. */
  readonly health: Health;
  readonly readiness?: Readiness | undefined;
  readonly hasRun: boolean;
  /** Only a member that has ended or is in doubt has these. */
  readonly reason?: StatusReport['reason'];
  readonly message?: string | undefined;
}

/** What changes over a task's life. Tasks that change alike at the same moment share one object. */
export interface TaskStatus {
  readonly state: TaskState;
  /** Undefined until Mesos has said something. */
  readonly mesosState: MesosTaskState | undefined;
  readonly health: Health;
  /** Only a task with a readiness check has it, from its first update on. */
  readonly readiness?: Readiness | undefined;
  readonly reason: string | undefined;
  readonly message: string | undefined;
  /** When the state or health last changed, or the readiness check began or ceased to pass. */
  readonly sinceMs: number;
  /** When it began to run. Only a task with a time limit or a readiness check has it. */
  readonly runningSinceMs?: number | undefined;
  /** The furthest that the task is known to have come. */
  readonly reached: 'master' | 'agent' | 'running';
  /** Of a task with sidecars, from its first update on: the main task and then each sidecar. The other fields sum them up. */
  readonly members?: readonly MemberStatus[] | undefined;
  /** Set once we want the task dead. */
  readonly stop: { readonly cause: StopCause; readonly killAtMs: number } | undefined;
  /** It was in doubt for so long that its instance moved on. */
  readonly givenUp: boolean;
  /** Only history now: it is not loaded, may be pruned, and never changes again. */
  readonly ended: boolean;
}

export interface TaskRecord extends TaskLaunch {
  readonly status: TaskStatus;
}

/** Everything that is stored, other than tasks and the log. The name and the key of a kind that was released never change. */
export const RECORD_KINDS = {
  scheduler: kindOf<SchedulerRecord>()({ loadedAs: 'scheduler', key: [], diesWithJob: false }),
  host: kindOf<HostRecord>()({ loadedAs: 'hosts', key: ['hostname'], diesWithJob: false }),
  pool: kindOf<PoolRecord>()({ loadedAs: 'pools', key: ['name'], diesWithJob: false }),
  secret: kindOf<SecretRecord>()({ loadedAs: 'secrets', key: ['pool', 'name'], diesWithJob: false }),
  volume: kindOf<VolumeRecord>()({ loadedAs: 'volumes', key: ['id'], diesWithJob: false }),
  job: kindOf<JobRecord>()({ loadedAs: 'jobs', key: ['id'], diesWithJob: true }),
  version: kindOf<VersionRecord>()({ loadedAs: 'versions', key: ['jobId', 'version'], diesWithJob: true }),
  progress: kindOf<ProgressRecord>()({ loadedAs: 'progress', key: ['jobId', 'page'], diesWithJob: true }),
  'failed-execution': kindOf<FailedExecutionRecord>()({
    loadedAs: 'failedExecutions',
    key: ['jobId', 'execution'],
    diesWithJob: true,
  }),
  'agent-instance': kindOf<AgentInstanceRecord>()({
    loadedAs: 'agentInstances',
    key: ['jobId', 'instance'],
    diesWithJob: true,
  }),
  backoff: kindOf<BackoffRecord>()({ loadedAs: 'backoffs', key: ['jobId', 'instance'], diesWithJob: true }),
  preemption: kindOf<PreemptionRecord>()({ loadedAs: 'preemptions', key: ['id'], diesWithJob: false }),
};

type Kinds = typeof RECORD_KINDS;
export type RecordKind = keyof Kinds;
type RecordOf<Kind extends RecordKind> = NonNullable<Kinds[Kind]['record']>;
type KeyOf<Kind extends RecordKind> = Pick<RecordOf<Kind>, Kinds[Kind]['key'][number] & keyof RecordOf<Kind>>;

/** Puts a record in the place of any with the same key, or removes the one with this key. */
export type RecordWrite = {
  [Kind in RecordKind]:
    | { readonly type: Kind; readonly record: RecordOf<Kind> }
    | (Kind extends 'job' ? never : { readonly type: `remove-${Kind}` } & KeyOf<Kind>);
}[RecordKind];

/** Writes apply in order. Applying a whole commit twice gives the same result as once. */
export type Write =
  | RecordWrite
  /** New tasks, all with the same status. The objects may have further fields, which are not stored. */
  | {
      readonly type: 'launches';
      readonly tasks: readonly TaskLaunch[];
      readonly status: TaskStatus;
      /** They were found running. One whose run is stored already is that very task, and is skipped. */
      readonly adopted?: true;
    }
  | { readonly type: 'statuses'; readonly runs: readonly number[]; readonly status: TaskStatus }
  /** Adds an entry to the log, or puts it in the place of the one with its id. */
  | { readonly type: 'log'; readonly entry: LogEntry }
  /** With its ended tasks and each record that dies with it. Other tasks stay, to be killed if they return. */
  | { readonly type: 'remove-job'; readonly jobId: number };

/** Everything that a term of leadership starts from. Records are in the order of their keys. */
export type StoredState = {
  readonly [Kind in RecordKind as Kinds[Kind]['loadedAs']]: Kinds[Kind]['key'] extends readonly []
    ? RecordOf<Kind> | undefined
    : readonly RecordOf<Kind>[];
} & {
  /** Those that have not ended, in the order of their runs. */
  readonly tasks: readonly TaskRecord[];
};
