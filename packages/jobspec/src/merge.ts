// How an override combines with its job: maps merge key by key, and lists and plain values are replaced.
import { isDeepStrictEqual } from 'node:util';
import type { JobOverride } from './job-spec.js';
import { sortedByKey, without } from './plain-data.js';

type Container = NonNullable<JobOverride['container']>;
type Executor = NonNullable<JobOverride['executor']>;
type HealthCheck = Exclude<JobOverride['healthCheck'], false | undefined>;

const DOCKER_ONLY = ['privileged', 'parameters', 'useImageUser'] as const;
const SECTIONS = ['container', 'executor', 'healthCheck'] as const;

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

/** Leaves out what cannot go with the override's own network or containerizer. */
function mergeContainer(base: Container, own: Container): Container {
  const onNetwork = (own.network ?? base.network) === base.network ? base : without(base, ['networkName']);
  return { ...without(onNetwork, own.type === 'mesos' ? DOCKER_ONLY : []), ...own };
}

function mergeExecutor(base: Executor, own: Executor): Executor {
  return { ...without(base, (own.data ?? own.dataBase64) === undefined ? [] : ['data', 'dataBase64']), ...own };
}

/** A check has one probe, so a probe of another kind replaces it. The timings stay. */
function mergeHealthCheck(base: HealthCheck, own: HealthCheck): HealthCheck {
  if (own.http)
    return { ...without(base, ['tcp', 'command', 'shareEnv']), ...own, http: { ...base.http, ...own.http } };
  if (own.tcp) return { ...without(base, ['http', 'command', 'shareEnv']), ...own };
  return { ...without(base, own.command ? ['http', 'tcp'] : []), ...own };
}

/** For an override whose container, executor and health check are complete: lists in `replace` those that would gain keys. */
export function withWholeSections(job: JobOverride, override: JobOverride): JobOverride {
  const merged = mergeFields(job, override);
  const asStored = (section: unknown): unknown => JSON.parse(JSON.stringify(section));
  const replace = SECTIONS.filter(
    (key) => override[key] && !isDeepStrictEqual(asStored(merged[key]), asStored(override[key])),
  );
  return replace.length > 0 ? { ...override, replace } : override;
}
