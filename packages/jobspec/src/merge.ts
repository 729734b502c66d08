// How an override combines with its job: maps merge key by key, and lists and plain values are replaced.
import { isDeepStrictEqual } from 'node:util';
import type { ContainerSpec } from '@paceline/taskbuilder';
import type { HealthCheckOverride, JobExecutor, JobOverride, TaskFields } from './job-spec.js';
import { sortedByKey, without } from './plain-data.js';

const DOCKER_ONLY = ['privileged', 'parameters', 'useImageUser'] as const;
const SECTIONS = ['container', 'executor', 'healthCheck'] as const;

/** The maps that can hold thousands of keys, so that merging them for every override would take seconds. */
export const TEXT_MAPS = ['env', 'launchEnv', 'labels'] as const;

/** The task of an instance that has this override. */
export function mergeFields(job: JobOverride, { replace = [], ...own }: JobOverride): JobOverride {
  // `command` and `args` exclude each other, so either replaces both.
  const base = without(job, (own.command ?? own.args) ? [...replace, 'command', 'args'] : replace);
  const merged = { ...base, ...own };
  if (own.resources) merged.resources = { ...base.resources, ...own.resources };
  if (own.env) merged.env = sortedByKey({ ...base.env, ...own.env });
  if (own.launchEnv) merged.launchEnv = sortedByKey({ ...base.launchEnv, ...own.launchEnv });
  if (own.labels) merged.labels = sortedByKey({ ...base.labels, ...own.labels });
  if (base.container && own.container) merged.container = mergeContainer(base.container, own.container);
  if (base.executor && own.executor) merged.executor = mergeExecutor(base.executor, own.executor);
  if (base.healthCheck && own.healthCheck) merged.healthCheck = mergeHealthCheck(base.healthCheck, own.healthCheck);
  return merged;
}

/** As `mergeFields`, without the text maps. */
export function mergeOutline(job: JobOverride, override: JobOverride): JobOverride {
  return mergeFields(without(job, TEXT_MAPS), without(override, TEXT_MAPS));
}

/** Whether the override gives the field a value, or takes the job's away. */
export function touches(override: JobOverride, field: keyof TaskFields): boolean {
  return field in override || !!override.replace?.includes(field);
}

/** Leaves out what cannot go with the override's own network or containerizer. */
function mergeContainer(base: ContainerSpec, own: ContainerSpec): ContainerSpec {
  const onNetwork = (own.network ?? base.network) === base.network ? base : without(base, ['networkName']);
  return { ...without(onNetwork, own.type === 'mesos' ? DOCKER_ONLY : []), ...own };
}

function mergeExecutor(base: JobExecutor, own: JobExecutor): JobExecutor {
  return { ...without(base, (own.data ?? own.dataBase64) === undefined ? [] : ['data', 'dataBase64']), ...own };
}

/** A check has one probe, so a probe of another kind replaces it. The timings stay. */
function mergeHealthCheck(base: HealthCheckOverride, own: HealthCheckOverride): HealthCheckOverride {
  if (own.http)
    return { ...without(base, ['tcp', 'command', 'shareEnv']), ...own, http: { ...base.http, ...own.http } };
  if (own.tcp) return { ...without(base, ['http', 'command', 'shareEnv']), ...own };
  return { ...without(base, own.command ? ['http', 'tcp'] : []), ...own };
}

/** Adds `replace` where an override's complete container, executor or health check would gain keys from the job. */
export function withWholeSections(job: JobOverride, override: JobOverride): JobOverride {
  // Through JSON, because a key that is present but undefined would hide the job's only until it is stored.
  const [base, own] = JSON.parse(JSON.stringify([job, override].map(sectionsOf))) as [JobOverride, JobOverride];
  const merged = mergeFields(base, own);
  const replace = SECTIONS.filter((key) => own[key] && !isDeepStrictEqual(merged[key], own[key]));
  return replace.length > 0 ? { ...override, replace } : override;
}

function sectionsOf({ container, executor, healthCheck }: JobOverride): JobOverride {
  return { container, executor, healthCheck };
}
