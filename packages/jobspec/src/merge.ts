// How an override combines with its job: maps merge key by key, and lists and plain values are replaced.
import { isDeepStrictEqual } from 'node:util';
import type { JobOverride, TaskFields } from './job-spec.js';
import { isMap, sortedByKey, without, type PlainMap } from './plain-data.js';
import type { Shape } from './schema/shape.js';
import { TASK } from './schema/task.js';

const SECTIONS = ['container', 'executor', 'healthCheck', 'readiness'] as const;

/** The maps that can hold thousands of keys, so that merging them for every override would take seconds. */
export const TEXT_MAPS = [...TASK.fields.values()].flatMap(({ name, shape, restarts = true }) =>
  restarts && shape.others && shape.fields.size === 0 && !shape.isList ? [name as keyof TaskFields] : [],
);

/** The task of an instance that has this override. */
export function mergeFields(job: JobOverride, override: JobOverride): JobOverride {
  return merge(without(job, override.replace ?? []) as PlainMap, override as PlainMap, TASK);
}

function merge(base: PlainMap, own: PlainMap, { fields, others }: Shape): PlainMap {
  if (fields.size === 0) return sortedByKey({ ...base, ...own });
  let kept = base;
  const changed: PlainMap = {};
  for (const name in own) {
    const [field, value, ofJob] = [fields.get(name), own[name], base[name]];
    if (field?.displaces && (field.displacesIf?.(value, ofJob) ?? true)) kept = without(kept, field.displaces);
    if (field ?? others)
      changed[name] = field && isMap(value) && isMap(ofJob) ? merge(ofJob, value, field.shape) : value;
  }
  return Object.assign({}, kept, changed);
}

/** Whether the override gives the field a value, or takes the job's away. */
export function touches(override: JobOverride, field: keyof TaskFields): boolean {
  return field in override || !!override.replace?.includes(field);
}

/** Adds `replace` where an override's complete container, executor or check would gain keys from the job. */
export function withWholeSections(job: JobOverride, override: JobOverride): JobOverride {
  // Through JSON, because a key that is present but undefined would hide the job's only until it is stored.
  const [base, own] = JSON.parse(JSON.stringify([job, override].map(sectionsOf))) as [JobOverride, JobOverride];
  const merged = mergeFields(base, own);
  const replace = SECTIONS.filter((key) => own[key] && !isDeepStrictEqual(merged[key], own[key]));
  return replace.length > 0 ? { ...override, replace } : override;
}

function sectionsOf({ container, executor, healthCheck, readiness }: JobOverride): JobOverride {
  return { container, executor, healthCheck, readiness };
}
