import type { Readable } from 'node:stream';
import type { Store } from '@paceline/engine';
import type { LogEntry, TaskRecord, TaskStatus } from '@paceline/planner';

export interface SqliteLocation {
  readonly dataDir: string;
  /** A built module whose default export is that of `@paceline/store/sqlite-worker`. */
  readonly workerFile: string | URL;
  /** Takes no lock and cannot write, so it can back up a directory that a scheduler is using. */
  readonly readOnly?: boolean | undefined;
  /** Refuses a directory without a store, as `readOnly` does, instead of making one. */
  readonly mustExist?: boolean | undefined;
}

export interface PostgresLocation {
  readonly postgresUrl: string;
  readonly leaseMs?: number | undefined;
  /** Opens even if the server does not answer yet. `acquireLease` is then `unavailable` until it does. */
  readonly mayBeLate?: boolean | undefined;
}

export type StoreLocation = (SqliteLocation | PostgresLocation) & {
  /** Opens a store that has been retired, which is otherwise refused. */
  readonly mayBeRetired?: boolean | undefined;
  /** Given by a scheduler, whether or not it was started with `--held`. */
  readonly hold?: HoldRequest | undefined;
};

export type HoldOutcome = 'held' | 'held-before' | 'in-use';

export interface HoldRequest {
  /** Mark the store as a restored one before the first term loads it. */
  readonly isAsked: boolean;
  readonly onOutcome: (outcome: HoldOutcome) => void;
}

export interface TaskQuery {
  /** Without it, the tasks of every job. */
  readonly jobId?: number | undefined;
  readonly hostname?: string | undefined;
  readonly agentId?: string | undefined;
  readonly instance?: number | undefined;
  readonly states?: readonly TaskStatus['state'][] | undefined;
  readonly ended?: boolean | undefined;
  readonly beforeRun?: number | undefined;
  readonly limit: number;
}

export type EntryOf<Kind extends LogEntry['kind']> = Extract<LogEntry, { kind: Kind }>;

export interface LogQuery<Kind extends LogEntry['kind'] = LogEntry['kind']> {
  readonly kind: Kind;
  /** By name. A preemption is listed for the job that asked for it, and for the job of each victim. */
  readonly job?: string | undefined;
  /** A preemption has none. */
  readonly actor?: string | undefined;
  /** Entries that concern this pool, or one below it. */
  readonly pool?: string | undefined;
  /** The reader's rights: only these pools and those below them count. An empty list shows nothing. */
  readonly within?: readonly string[] | undefined;
  readonly beforeId?: number | undefined;
  readonly limit: number;
}

export interface LogLimits {
  /** Counts the time in which a scheduler has led, whatever the wall clock did. */
  readonly maxAgeMs: number;
}

export interface HistoryLimits extends LogLimits {
  readonly maxTasks: number;
}

export interface BackupCounts {
  readonly jobs: number;
  readonly tasks: number;
  /** Some ended tasks or entries of the log could not be read from the store, and are not in the backup. */
  readonly historyDamaged?: true;
}

/** Whose backup a file is. */
export interface BackupIdentity {
  readonly frameworkId: string | undefined;
  readonly hasJobs: boolean;
}

export interface Attendance {
  /** Whether the caller holds the lease. */
  readonly leads: boolean;
  readonly leaderUrl: string | undefined;
  readonly others: readonly { readonly entry: string; readonly leads: boolean }[];
}

export interface SharedRoster {
  /**
   * Shows `entry` to the other processes, until this one ends or has not checked in for 5 s. Needs no lease. Undefined
   * until a leader of this release has prepared the store.
   */
  checkIn(entry: string): Promise<Attendance | undefined>;
}

export interface DurableStore extends Store {
  /** Only a store that several schedulers can share has one. */
  readonly roster?: SharedRoster | undefined;
  /** For messages: the database's file or server, with no password. */
  readonly place: string;
  /** The damage that has been found, or that the first checks of `watch` are still under way. */
  readonly problem: string | undefined;
  /** Live and ended tasks, newest first. Needs no lease. */
  listTasks(query: TaskQuery): Promise<TaskRecord[]>;
  /** Removes ended tasks by age and by count, in short fenced commits, and returns how many. */
  pruneHistory(limits: HistoryLimits): Promise<number>;
  /** The entries of one kind that pass every filter, newest first. Needs no lease. */
  listLog<Kind extends LogEntry['kind']>(query: LogQuery<Kind>): Promise<EntryOf<Kind>[]>;
  /** Removes entries of every kind by age, in short fenced commits, and returns how many. */
  pruneLog(limits: LogLimits): Promise<number>;
  /** A consistent snapshot as gzip JSON Lines, alike for both stores, without damaged history. Needs no lease. */
  backup(): Readable;
  /** Notes that a whole backup was saved. Needs no lease, and works on a store that was opened `readOnly`. */
  noteBackup(atMs: number): Promise<void>;
  lastBackupAtMs(): Promise<number | undefined>;
  /** All or nothing, into an empty store that no scheduler holds. Leaves the scheduler's `restore` at `waiting`. */
  restore(backup: Readable): Promise<BackupCounts>;
  /** Makes the store refuse to be opened or led, naming the backup that takes its place. Needs the lease. */
  retire(backupFile: string): Promise<void>;
  /** Checks for damage from now until `close`. `onDamage` is called once, when `problem` gets its lasting value. */
  watch(onDamage: (problem: string) => void): void;
  sizeBytes(): Promise<number>;
  /** Does not release the lease. */
  close(): Promise<void>;
}
