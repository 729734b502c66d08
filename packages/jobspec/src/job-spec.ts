import type { ContainerSpec, LaunchValue, PortSpec, UriSpec } from '@paceline/taskbuilder';

/** Numbers with units, such as `500ms`, `30s` or `1h30m`. */
export type Duration = string;

/** A job as its file gives it, checked. It is plain JSON, with sizes in MiB and maps sorted by key. */
export interface JobSpec extends TaskFields {
  readonly name: string;
  readonly kind: 'service' | 'batch';
  readonly description?: string;
  readonly instances: number;
  readonly priority?: number;
  readonly role?: string;
  readonly placement?: 'pack' | 'spread';
  readonly constraints?: readonly JobConstraint[];
  readonly retries?: number;
  readonly backoff?: { readonly initial?: Duration; readonly factor?: number; readonly max?: Duration };
  readonly update?: JobUpdate;
  /** A duration, or `never`. */
  readonly replaceUnreachableAfter?: Duration;
  readonly killDelay?: Duration;
  /** By instance numbers, such as `0` or `2-5,9`. */
  readonly overrides?: Readonly<Record<string, JobOverride>>;
}

/** A job that has `instances` only if its file does. Without it, a scheduler keeps the job's current count. */
export type JobFile = Omit<JobSpec, 'instances'> & { readonly instances?: number };

/** The fields that describe one task. */
export interface TaskFields {
  readonly resources: Readonly<Record<string, number>>;
  readonly revocable?: boolean;
  readonly command?: string | readonly string[];
  readonly args?: readonly string[];
  readonly user?: string;
  readonly uris?: readonly (string | UriSpec)[];
  readonly env?: Readonly<Record<string, string>>;
  readonly launchEnv?: Readonly<Record<string, LaunchValue>>;
  readonly labels?: Readonly<Record<string, string>>;
  readonly ports?: readonly JobPort[];
  readonly container?: ContainerSpec;
  readonly executor?: JobExecutor;
  /** False takes the job's check away from an overridden instance. */
  readonly healthCheck?: JobHealthCheck | false;
  readonly killGracePeriod?: Duration;
  readonly timeLimit?: Duration;
}

/** What differs for some instances. Its maps are merged with the job's, key by key. */
export interface JobOverride extends Partial<Omit<TaskFields, 'healthCheck'>> {
  readonly healthCheck?: HealthCheckOverride | false;
  /** Keys of which the instances take nothing from the job: they have the override's own value, or none. */
  readonly replace?: readonly (keyof TaskFields)[];
}

export interface HealthCheckOverride extends Omit<JobHealthCheck, 'http'> {
  readonly http?: Partial<JobHealthCheck['http']>;
}

export type ConstraintOperator = 'UNIQUE' | 'MAX_PER' | 'IS' | 'CLUSTER' | 'LIKE' | 'UNLIKE' | 'GROUP_BY';
export type JobConstraint = readonly [field: string, operator: ConstraintOperator, value?: string | number];

export interface JobPort extends Omit<PortSpec, 'env'> {
  readonly env?: string | readonly string[];
  /** Where a load balancer should listen. It is published with the endpoints, and claims nothing on an agent. */
  readonly servicePort?: number;
}

export interface JobExecutor {
  readonly type: 'custom';
  readonly name?: string;
  readonly data?: string;
  readonly dataBase64?: string;
}

/** Has one of `http`, `tcp` and `command`. */
export interface JobHealthCheck {
  readonly http?: { readonly port: string | number; readonly path?: string; readonly scheme?: 'http' | 'https' };
  readonly tcp?: { readonly port: string | number };
  readonly command?: string;
  readonly shareEnv?: boolean;
  readonly delay?: Duration;
  readonly interval?: Duration;
  readonly timeout?: Duration;
  readonly gracePeriod?: Duration;
  readonly maxFailures?: number | 'never';
}

export interface JobUpdate {
  /** A count, or a share of the instances such as `25%`. */
  readonly maxSurge?: number | string;
  readonly maxUnavailable?: number | string;
  readonly minReady?: Duration;
  readonly deadline?: Duration;
  readonly maxFailures?: number;
  readonly autoRollback?: boolean;
}
