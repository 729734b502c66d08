// The types of a job, inferred from the declarations of its keys.
import type { headKeys, policyKeys, update } from './schema/job.js';
import type { ValueOf, Written } from './schema/key.js';
import type { ReadinessOverride } from './schema/readiness.js';
import type { executor, healthCheck, port, sidecar, taskKeys } from './schema/task.js';

/** A job as its file gives it, checked. It is plain JSON, with sizes in MiB and maps sorted by key. A daemon's count is 0. */
export interface JobSpec extends Written<typeof headKeys>, TaskFields, Written<typeof policyKeys> {
  /** By instance numbers, such as `0` or `2-5,9`. */
  readonly overrides?: Readonly<Record<string, JobOverride>>;
}

/** A job that has `instances` only if its file does. Without it, a scheduler keeps the job's current count. */
export type JobFile = Omit<JobSpec, 'instances'> & { readonly instances?: number };

export type TaskFields = Written<typeof taskKeys>;
export type JobSidecar = ValueOf<typeof sidecar>;
export type JobPort = ValueOf<typeof port>;
export type JobExecutor = ValueOf<typeof executor>;
export type JobHealthCheck = ValueOf<typeof healthCheck>;
export type JobUpdate = ValueOf<typeof update>;

/** What differs for some instances. Its maps are merged with the job's, key by key. */
export interface JobOverride extends Partial<Omit<TaskFields, 'healthCheck' | 'readiness'>> {
  readonly readiness?: ReadinessOverride | false;
  readonly healthCheck?: HealthCheckOverride | false;
  /** Keys of which the instances take nothing from the job: they have the override's own value, or none. */
  readonly replace?: readonly (keyof TaskFields)[];
}

export interface HealthCheckOverride extends Omit<JobHealthCheck, 'http'> {
  readonly http?: Partial<JobHealthCheck['http']>;
}
