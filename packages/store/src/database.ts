// What differs between SQLite and PostgreSQL. Both hold the same tables, so reads are written once.
//
//   records   the planner's records of every kind, and the store's own notes, as JSON
//   launches  what is fixed about up to 50 tasks with consecutive runs that were launched alike; never updated
//   live      one row for consecutive tasks of a launch that share a status; the only rows that a change touches
//   history   one row for the tasks of a launch that ended alike; never updated
//   log       audit and preemption entries, as JSON; no term loads them
//   log_tags  the index of the log: a row for each entry in each list that shows it
//
// A task's `slot` is its place in its launch. A launch starts with one row in `live`, which is split where a change
// covers only a part of it. So a storm costs a few rows an offer, tasks that change one by one cost a row each, and a
// long history does not slow a start.
import { StoreError, type Store } from '@paceline/engine';
import type { Batch } from './batch.js';
import { isRecordKind } from './record-rows.js';

/** SQL that both databases understand, with parameters `$1`, `$2`… */
export interface Statement {
  readonly sql: string;
  readonly params?: readonly (string | number)[];
}

export type Rows = unknown[][];

export interface Reader {
  /** The rows of each statement, all from one moment. A store without tables has no rows. */
  read(statements: readonly Statement[]): Promise<Rows[]>;
}

/** Every read sees the same moment. */
export interface Snapshot extends Reader {
  /** Zero for a store without tables. */
  readonly format: number;
  close(): Promise<void>;
}

/** Rejects with a `DamageError`, or resolves with how many milliseconds to wait before it is run again. */
export type Check = () => Promise<number>;

export interface Database extends Reader {
  readonly place: string;
  readonly checks: readonly Check[];
  readonly lease: { acquire: Store['acquireLease']; renew: Store['renewLease']; release: Store['releaseLease'] };
  /** Comes first, and refuses a file or a server that cannot hold the store. */
  prepare(): Promise<void>;
  /** Zero for a store without tables. */
  format(): Promise<number>;
  /** Fenced, atomic and durable. Calls apply in the order in which they were made. */
  write(batch: Batch): Promise<void>;
  snapshot(): Promise<Snapshot>;
  /** Writes all batches in one transaction, provided that the store is empty and nobody leads. */
  fill(batches: AsyncIterable<Batch>): Promise<void>;
  sizeBytes(): Promise<number>;
  close(): Promise<void>;
}

/** An open snapshot keeps the database from reusing space, so a transfer that stops for this long is cut off. */
export const STALL_MS = 120_000;

export const ANY_ROW_SQL = 'SELECT 1 WHERE EXISTS (SELECT 1 FROM records) OR EXISTS (SELECT 1 FROM launches)';

export async function select<Row extends unknown[]>(reader: Reader, statement: Statement): Promise<Row[]> {
  const [rows] = await reader.read([statement]);
  return rows as Row[];
}

/** Stored data is lost or cannot be trusted. */
export class DamageError extends StoreError {
  constructor(message: string, options?: ErrorOptions) {
    super('bad-store', message, options);
  }
}

export type OnDamage = (error: DamageError) => void;

export async function unlessDamaged<Result>(work: Promise<Result>, onDamage?: OnDamage): Promise<Result | undefined> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof DamageError)) throw error;
    onDamage?.(error);
    return undefined;
  }
}

export function damagedError(place: string, how: string, hint = ''): DamageError {
  return new DamageError(`${place} is damaged: ${how}. Restore a backup into a new store. ${hint}`.trimEnd());
}

/** For damage that the database itself reports. */
export const SALVAGE_HINT = 'If only the history of ended tasks is damaged, a backup taken now saves all the rest.';

export function newerFormatError(place: string, found: number, known: number): StoreError {
  return new StoreError(
    'newer-format',
    `${place} has format ${found}, and this Paceline reads formats up to ${known}. ` +
      'Nothing was changed. Use the newer Paceline that wrote it.',
  );
}

export function expectKnownKind(place: string, kind: string): void {
  if (isRecordKind(kind)) return;
  const problem = `${place} holds a record of the unknown kind ${JSON.stringify(kind.slice(0, 100))}.`;
  throw new StoreError('newer-format', `${problem} Use the newer Paceline that wrote it.`);
}

export function notEmptyError(place: string): StoreError {
  return new StoreError('bad-store', `${place} is not empty. Restore into a new data directory or database.`);
}

export function heldError(place: string): StoreError {
  return new StoreError('in-use', `A scheduler holds ${place}. Restore into a store that no scheduler is using.`);
}

export function leaseLostError(): StoreError {
  return new StoreError('lease-lost', 'This scheduler does not hold the lease, so it may not write.');
}

export function closedError(): StoreError {
  return new StoreError('unavailable', 'The store is closed.');
}
