import { z } from 'zod';
import type { JobSpec } from './job-spec.js';
import { MAX_JOB_BYTES } from './limits.js';
import { withoutIgnoredKeys } from './parts.js';
import { isMap } from './plain-data.js';
import { JobSpecError, problemOf, type Fault } from './problems.js';
import { countFaults } from './schema/daemon-rules.js';
import { defaultMessage, faultsOf } from './schema/issues.js';
import { JOB, jobSchema } from './schema/job.js';
import { tightened } from './schema/loose.js';
import { brokenRules } from './schema/rules.js';
import { container } from './schema/task.js';

export interface JobOptions {
  /** The job's name, when it is known already. The job may then leave its own out, but not give another. */
  readonly name?: string;
}

export type Checked = { readonly spec: JobSpec; readonly faults?: never } | { readonly faults: readonly Fault[] };

/** Keys that only another scheduler's file has at its top. */
const FOREIGN_KEYS = {
  Metronome: ['run'],
  Aurora: ['task', 'taskConfig'],
  Cook: ['uuid', 'max_retries'],
  Chronos: ['epsilon', 'parents', 'runAsUser', 'scheduleTimeZone', 'environmentVariables'],
  Marathon: ['apps', 'app', 'groups', 'portDefinitions', 'upgradeStrategy', 'backoffSeconds'],
  Peloton: ['defaultconfig', 'defaultspec', 'defaultConfig', 'defaultSpec'],
};

const POOL_KEYS = ['reservation', 'limit', 'share'];

/** Checks a value that has the shape of a job file. Throws a `JobSpecError` with every problem. */
export function validateJob(value: unknown, options: JobOptions = {}): JobSpec {
  const checked = checkJob(value, options);
  if (checked.faults) throw new JobSpecError(checked.faults.map((fault) => problemOf(fault)));
  return checked.spec;
}

export function checkJob(value: unknown, { name }: JobOptions = {}): Checked {
  if (!isMap(value)) return { faults: [{ path: [], text: 'must be a map, with keys such as name and command' }] };
  const job = tightened(withoutIgnoredKeys(value, name), JOB);
  const result = jobSchema.safeParse(job, { error: defaultMessage });
  // Through JSON, so that the spec that is checked equals its stored copy even where the value had undefined fields.
  const json = JSON.stringify({
    ...withContainerTypes(result.data ?? {}),
    ...(job.kind === 'daemon' && { instances: 0 }),
  });
  const spec = JSON.parse(json) as JobSpec;
  const faults = result.success ? brokenRules(spec) : explain(job, faultsOf(result.error.issues, job, JOB));
  faults.push(...countFaults(job));
  if (name !== undefined && job.name !== name) {
    faults.push({ path: ['name'], text: `must be ${JSON.stringify(name)}, the name that it was sent under` });
  }
  if (!result.success || faults.length > 0) return { faults };

  if (Buffer.byteLength(json) > MAX_JOB_BYTES) {
    return { faults: [{ path: [], text: 'is over 1 MiB as JSON: fetch large data with "uris"' }] };
  }
  return { spec };
}

/** Stops at the first fault, where `checkJob` collects them all. */
export function fitsSchema(value: unknown, { name }: JobOptions): boolean {
  return isMap(value) && z.validate(jobSchema, tightened(withoutIgnoredKeys(value, name), JOB));
}

/** Gives each override's container its `type`: that of the container that it merges with, or else the default. */
function withContainerTypes(job: Partial<JobSpec>): Partial<JobSpec> {
  if (!job.overrides) return job;
  const typed = Object.entries(job.overrides).map(([key, own]) => {
    if (!own.container) return [key, own] as const;
    const inherited = own.replace?.includes('container') ? undefined : job.container?.type;
    const { type = inherited ?? container.keys.type.stored, ...rest } = own.container as Partial<typeof own.container>;
    return [key, { ...own, container: { type, ...rest } }] as const;
  });
  return { ...job, overrides: Object.fromEntries(typed) };
}

/** Adds the broken rules among the fields that are right in themselves, so that one run shows everything. */
function explain(job: Record<string, unknown>, faults: readonly Fault[]): Fault[] {
  const foreign = foreignScheduler(job);
  if (foreign) return [{ path: [], text: `is in ${foreign}'s format: "paceline convert" turns it into a job file` }];
  if (!('resources' in job) && POOL_KEYS.some((key) => key in job))
    return [{ path: [], text: 'is a pool: "paceline pool set" applies it' }];
  const unread = new Set(faults.flatMap(({ path, suggestion }) => [path[0], suggestion?.split('.')[0]]));
  const readable = [...JOB.fields.values()].flatMap(({ name, schema, required, stored }) => {
    const field = (required ? schema : schema.optional()).safeParse(job[name]);
    if (!field.success) unread.add(name);
    return field.success ? [[name, field.data ?? stored] as const] : [];
  });
  return [...faults, ...brokenRules(withContainerTypes(Object.fromEntries(readable)), unread)];
}

function foreignScheduler(job: Record<string, unknown>): string | undefined {
  if ('resources' in job) return undefined;
  if ('id' in job && job.name === undefined && !('run' in job)) return 'Marathon';
  if (typeof job.schedule === 'string' && /^R\d*\//.test(job.schedule)) return 'Chronos';
  if (Array.isArray(job.jobs) && isMap(job.jobs[0])) return foreignScheduler(job.jobs[0]);
  return Object.entries(FOREIGN_KEYS).find(([, keys]) => keys.some((key) => key in job))?.[0];
}
