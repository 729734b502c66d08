import type { Job } from '../jobs/job.js';
import type { JobTable } from '../jobs/job-table.js';
import type { Template } from '../jobs/template.js';
import type { Version } from '../jobs/version.js';
import type { Context } from '../records/context.js';
import type { Sealed, SecretPlace, SecretRecord, SecretValueRecord } from '../records/secrets.js';
import type { Assignment } from '../tasks/task.js';
import type { TaskTable } from '../tasks/task-table.js';
import { namesIn, namesSecrets, secretKeysOf } from './names.js';
import { Secret, secretKeyOf, wasGiven, type SecretValue } from './secret.js';

/** With the deleted ones, whose last versions are remembered. */
export const MAX_SECRETS = 10_000;
/** Of one secret. */
const MAX_VALUES = 32;
/** An agent may repeat a task's last update for this long. */
const KEEP_RETIRED_MS = 10 * 60_000;

interface Needs {
  readonly context: Context;
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
}

/** Every secret, sealed, and the only place where one is changed. */
export class SecretTable {
  readonly #needs: Needs;
  readonly #byKey = new Map<string, Secret>();
  /** With the deleted ones. */
  readonly byKey: ReadonlyMap<string, Secret> = this.#byKey;

  constructor(needs: Needs, stored: readonly SecretRecord[]) {
    this.#needs = needs;
    for (const record of stored) this.#put(record);
  }

  get existing(): Secret[] {
    return [...this.#byKey.values()].filter(({ current }) => current);
  }

  currentValue(pool: string, name: string): SecretValue | undefined {
    return this.#byKey.get(secretKeyOf(pool, name))?.current;
  }

  isReadable(value: SecretValue): boolean {
    return this.#needs.context.settings.keyring.opens(value);
  }

  /** What a task that is launched now gets. */
  valuesFor(version: Version, template: Template): SecretValue[] {
    return namesIn(template.outline).flatMap((name) => this.currentValue(version.policy.pool, name) ?? []);
  }

  /** Whether a value can be stored under this name. */
  hasRoomFor(key: string): boolean {
    return this.#byKey.size < MAX_SECRETS || this.#byKey.has(key) || this.#longestGone() !== undefined;
  }

  set(pool: string, name: string, bytes: number, seal: (place: SecretPlace) => Sealed, actor: string): Secret {
    const { runs, nowMs } = this.#needs.context;
    const before = this.#byKey.get(secretKeyOf(pool, name));
    if (!before && this.#byKey.size >= MAX_SECRETS) this.#forgetName(this.#longestGone());
    const place = { pool, name, version: (before?.record.version ?? 0) + 1 };
    const firstRun = runs.next();
    const older = before ? this.#withRoomForOne(before.key, this.#retire(before, firstRun)) : [];
    const values = [...older, { ...seal(place), version: place.version, bytes, firstRun }];
    const secret = this.#save({ ...place, actor, updatedAtMs: nowMs, values });
    this.reviewJobs(secret.key);
    return secret;
  }

  delete(secret: Secret): void {
    const { runs, nowMs } = this.#needs.context;
    this.#save({ ...secret.record, updatedAtMs: nowMs, values: this.#retire(secret, runs.next()) });
  }

  /** `sealed` has the new form of each value, or nothing for one that stays. */
  reseal({ record }: Secret, sealed: readonly (Sealed | undefined)[]): void {
    this.#save({ ...record, values: record.values.map((value, at) => ({ ...value, ...sealed[at] })) });
  }

  /** Has the launches that need this secret, or any secret, held or let go. */
  reviewJobs(key?: string): void {
    const { jobs } = this.#needs;
    for (const job of jobs.byId.values()) {
      const keys = [job.target, ...job.heldBackVersions].flatMap(secretKeysOf);
      if (key === undefined ? keys.length > 0 : keys.includes(key)) jobs.markDirty(job);
    }
  }

  /** Drops the retired values that no message can show any more. */
  forgetRetired(): void {
    const { nowMs } = this.#needs.context;
    const isOld = ({ retired }: SecretValueRecord): boolean => !!retired && nowMs >= retired.atMs + KEEP_RETIRED_MS;
    const secrets = [...this.#byKey.values()].filter(({ values }) => values.some(isOld));
    if (secrets.length === 0) return;
    const holders = this.#holdersOf(secrets.map(({ key }) => key));
    for (const { key, record } of secrets) {
      const values = record.values.filter((value) => !isOld(value) || isHeld(value, holders.get(key)));
      if (values.length < record.values.length) this.#save({ ...record, values });
    }
  }

  /** Of the tasks that the job relies on. After a move, the values of its earlier pool count as older. */
  countTasksWithOlder(job: Job): number {
    if (this.#byKey.size === 0 || !namesSecrets(job)) return 0;
    let count = 0;
    let last: Assignment | undefined;
    let currentFromRun = 0;
    for (const { assignment, run, isKept } of this.#needs.tasks.of(job).tasks()) {
      if (assignment && assignment !== last) currentFromRun = this.#currentFromRun((last = assignment));
      if (isKept && run < currentFromRun) count++;
    }
    return count;
  }

  #currentFromRun({ job, version, template }: Assignment): number {
    const { pool } = version.policy;
    const firstRunOf = (name: string): number =>
      (pool === job.pool.name ? this.currentValue(pool, name)?.firstRun : undefined) ?? Infinity;
    return namesIn(template.outline).reduce((run, name) => Math.max(run, firstRunOf(name)), 0);
  }

  #retire({ record }: Secret, belowRun: number): SecretValueRecord[] {
    const retired = { belowRun, atMs: this.#needs.context.nowMs };
    return record.values.map((value) => (value.retired ? value : { ...value, retired }));
  }

  /** The oldest that no task has makes way, or else the oldest of all. */
  #withRoomForOne(key: string, values: readonly SecretValueRecord[]): readonly SecretValueRecord[] {
    if (values.length < MAX_VALUES) return values;
    const runs = this.#holdersOf([key]).get(key);
    const spare = values.find((value) => !isHeld(value, runs)) ?? values[0];
    return values.filter((value) => value !== spare);
  }

  /** The runs of the tasks that name each of these secrets. */
  #holdersOf(keys: readonly string[]): Map<string, number[]> {
    const { jobs, tasks } = this.#needs;
    const holders = new Map(keys.map((key): [string, number[]] => [key, []]));
    for (const job of jobs.byId.values()) {
      if (!namesSecrets(job)) continue;
      for (const { assignment, run } of tasks.of(job).tasks())
        for (const key of assignment ? secretKeysOf(assignment.version) : []) holders.get(key)?.push(run);
    }
    return holders;
  }

  #longestGone(): Secret | undefined {
    const gone = [...this.#byKey.values()].filter(({ values }) => values.length === 0);
    return gone.sort((a, b) => a.record.updatedAtMs - b.record.updatedAtMs)[0];
  }

  #forgetName(secret: Secret | undefined): void {
    if (!secret) return;
    const { pool, name } = secret.record;
    this.#byKey.delete(secret.key);
    this.#needs.context.step.writes.push({ type: 'remove-secret', pool, name });
  }

  #save(record: SecretRecord): Secret {
    this.#needs.context.step.writes.push({ type: 'secret', record });
    return this.#put(record);
  }

  #put(record: SecretRecord): Secret {
    const secret = new Secret(record);
    this.#byKey.set(secret.key, secret);
    return secret;
  }
}

function isHeld(value: SecretValueRecord, runs: readonly number[] = []): boolean {
  return runs.some((run) => wasGiven(value, run));
}
