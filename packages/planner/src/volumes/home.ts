import type { Amounts, VolumeRecord } from '../records/volumes.js';
import { NOTHING } from './amounts.js';
import { isOfPool } from './ids.js';

/** A volume's record, and what this term has seen of it. */
export class Volume {
  record: VolumeRecord;
  readonly home: Home;
  /** When operations for it last left, or this term began. What Mesos showed before then may be out of date. */
  sentAtMs: number;
  /** No operation is sent for it before this time, since an offer may have crossed the last one. */
  restsUntilMs = 0;
  /** When its record was made or loaded, or launches were last barred. */
  sinceMs: number;
  /** Since when its agent's offers have lacked it, though no task had it. */
  missingSinceMs: number | undefined = undefined;
  /** What Mesos said of its last operation, if that failed. */
  failure: string | undefined = undefined;

  constructor(record: VolumeRecord, home: Home, nowMs: number) {
    this.record = record;
    this.home = home;
    this.sentAtMs = this.sinceMs = nowMs;
  }
}

/** The volumes of one instance, which tie it to their agent. */
export class Home {
  readonly pool: string | undefined;
  readonly job: string;
  readonly instance: number;
  volumes: readonly Volume[] = [];
  /** What its pool is charged, beyond its task. */
  chargedMilli: Amounts = NOTHING;
  /** What an offer has shown to be there for its next task, beyond what the present one holds. */
  grownMilli: Amounts = NOTHING;
  /** Its instance waits for a task. */
  isDue = false;
  /** Sums up what it needs offers for, so that a change can be told. */
  step: string | undefined = undefined;
  /** What the last offers lacked, in words. */
  lack: string | undefined = undefined;

  constructor({ pool, job, instance }: VolumeRecord) {
    this.pool = pool;
    this.job = job;
    this.instance = instance;
  }

  /** Those that nobody has asked to destroy. */
  get kept(): Volume[] {
    return this.volumes.filter(({ record }) => !record.destroy);
  }

  /** Those that tie a task with these volumes to their agent. */
  keptOf(specs: readonly { readonly name: string }[]): Volume[] {
    return this.kept.filter(({ record }) => specs.some(({ name }) => name === record.name));
  }

  /** Of orphans that were found after a restore, those that a job in this pool and role gets back. */
  orphansFor(name: string, pool: string, role: string | undefined): Volume[] {
    return this.keptOf([{ name }]).filter(
      ({ record }) => !record.isForgotten && record.role === role && isOfPool(record.id, pool),
    );
  }
}
