import type { Readable } from 'node:stream';
import type { Store } from '@paceline/engine';
import type { TaskRecord, TaskStatus } from '@paceline/planner';

export interface SqliteLocation {
  readonly dataDir: string;
  /** A built module that imports `@paceline/store/sqlite-worker`. */
  readonly workerFile: string | URL;
  /** Takes no lock and cannot write, so it can back up a directory that a scheduler is using. */
  readonly readOnly?: boolean | undefined;
  /** Refuses a directory without a store, as `readOnly` does, instead of making one. */
  readonly mustExist?: boolean | undefined;
}

export interface PostgresLocation {
  readonly postgresUrl: string;
  /** 2500 by default. */
  readonly leaseMs?: number | undefined;
}

export type StoreLocation = SqliteLocation | PostgresLocation;

export interface TaskQuery {
  readonly jobId: number;
  readonly instance?: number | undefined;
  readonly states?: readonly TaskStatus['state'][] | undefined;
  readonly ended?: boolean | undefined;
  readonly beforeRun?: number | undefined;
  readonly limit: number;
}

export interface HistoryLimits {
  readonly endedBeforeMs: number;
  readonly maxTasks: number;
}

export interface BackupCounts {
  readonly jobs: number;
  readonly tasks: number;
}

export interface DurableStore extends Store {
  /** Live and ended tasks of one job, newest first. Needs no lease. */
  listTasks(query: TaskQuery): Promise<TaskRecord[]>;
  /** Removes ended tasks by age and by count, in short fenced commits, and returns how many. */
  pruneHistory(limits: HistoryLimits): Promise<number>;
  /** A consistent snapshot as gzip JSON Lines, in one format for both stores. Needs no lease. */
  backup(): Readable;
  /** All or nothing, into an empty store that no scheduler holds. Leaves the scheduler's `restore` at `waiting`. */
  restore(backup: Readable): Promise<BackupCounts>;
  sizeBytes(): Promise<number>;
  /** Does not release the lease. */
  close(): Promise<void>;
}
