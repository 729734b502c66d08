import type { SealedSecret, SecretRecord, SecretValueRecord } from '../records/secrets.js';

export type SecretValue = SecretValueRecord & SealedSecret;

export const secretKeyOf = (pool: string, name: string): string => `${pool}/${name}`;

/** One state of a secret. Its values keep their identity, so that whoever opens them can remember the result. */
export class Secret {
  readonly record: SecretRecord;
  readonly key: string;
  readonly values: readonly SecretValue[];
  /** What launches take. A deleted secret has none. */
  readonly current: SecretValue | undefined;

  constructor(record: SecretRecord) {
    const { pool, name } = record;
    this.record = record;
    this.key = secretKeyOf(pool, name);
    this.values = record.values.map((value) => ({ ...value, pool, name }));
    this.current = this.values.find(({ retired }) => !retired);
  }
}

/** Whether the task with this run got that value, if it names the secret. */
export function wasGiven({ firstRun, retired }: SecretValueRecord, run: number): boolean {
  return run >= firstRun && run < (retired?.belowRun ?? Infinity);
}
