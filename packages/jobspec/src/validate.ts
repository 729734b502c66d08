import { z } from 'zod';
import type { JobSpec } from './job-spec.js';
import { MAX_JOB_BYTES } from './limits.js';
import { isMap } from './plain-data.js';
import { JobSpecError, problemOf, type Fault } from './problems.js';
import { defaultMessage, faultsOf } from './schema/issues.js';
import { IGNORED_KEY, jobSchema, withContainerTypes } from './schema/job.js';
import { brokenRules } from './schema/rules.js';

export interface JobOptions {
  /** The job's name, when it is known already. The job may then leave its own out, but not give another. */
  readonly name?: string;
}

export type Checked = { readonly spec: JobSpec; readonly faults?: never } | { readonly faults: readonly Fault[] };

/** Keys that only another scheduler's file has at its top. */
const FOREIGN_KEYS = {
  Marathon: ['apps', 'app', 'groups', 'portDefinitions', 'upgradeStrategy', 'backoffSeconds'],
  Peloton: ['defaultconfig', 'defaultspec', 'defaultConfig', 'defaultSpec'],
};

/** Checks a value that has the shape of a job file. Throws a `JobSpecError` with every problem. */
export function validateJob(value: unknown, options: JobOptions = {}): JobSpec {
  const checked = checkJob(value, options);
  if (checked.faults) throw new JobSpecError(checked.faults.map((fault) => problemOf(fault)));
  return checked.spec;
}

export function checkJob(value: unknown, { name }: JobOptions = {}): Checked {
  if (!isMap(value)) return { faults: [{ path: [], text: 'must be a map, with keys such as name and command' }] };
  const job = withoutIgnoredKeys(value, name);
  const result = jobSchema.safeParse(job, { error: defaultMessage });
  // Through JSON, so that the spec that is checked equals its stored copy even where the value had undefined fields.
  const json = JSON.stringify(withContainerTypes(result.data ?? {}));
  const spec = JSON.parse(json) as JobSpec;
  const faults = result.success ? brokenRules(spec) : explain(job, faultsOf(result.error.issues, job));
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
  return isMap(value) && z.validate(jobSchema, withoutIgnoredKeys(value, name));
}

function withoutIgnoredKeys(value: Record<string, unknown>, name: string | undefined): Record<string, unknown> {
  const kept = Object.entries(value).filter(([key]) => !IGNORED_KEY.test(key));
  return { ...Object.fromEntries(kept), name: value.name === undefined ? name : value.name };
}

/** Adds the broken rules among the fields that are right in themselves, so that one run shows everything. */
function explain(job: Record<string, unknown>, faults: readonly Fault[]): Fault[] {
  const foreign = foreignScheduler(job);
  if (foreign) return [{ path: [], text: `is in ${foreign}'s format: "paceline convert" turns it into a job file` }];
  const unread = new Set(faults.flatMap(({ path, suggestion }) => [path[0], suggestion?.split('.')[0]]));
  const readable = Object.entries(jobSchema.shape).flatMap(([key, schema]) => {
    const field = schema.safeParse(job[key]);
    if (!field.success) unread.add(key);
    return field.success ? [[key, field.data] as const] : [];
  });
  return [...faults, ...brokenRules(withContainerTypes(Object.fromEntries(readable)), unread)];
}

function foreignScheduler(job: Record<string, unknown>): string | undefined {
  if ('resources' in job) return undefined;
  if ('id' in job && job.name === undefined) return 'Marathon';
  return Object.entries(FOREIGN_KEYS).find(([, keys]) => keys.some((key) => key in job))?.[0];
}
