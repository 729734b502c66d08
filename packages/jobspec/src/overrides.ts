import type { JobOverride, JobSpec, TaskFields } from './job-spec.js';
import { sortedByKey } from './plain-data.js';

export const INSTANCE_LIST = /^\d{1,7}(?:-\d{1,7})?(?:, ?\d{1,7}(?:-\d{1,7})?)*$/;

/** The first and last instance of each part of a key such as `2-5,9`. */
export function rangesOf(key: string): [first: number, last: number][] {
  return key.split(',').map((part) => {
    const [first, last = first] = part.split('-');
    return [Number(first), Number(last)];
  });
}

/** The scheduler asks for every overridden instance in turn, which would be quadratic without an index. */
const indexes = new WeakMap<object, Map<number, JobOverride>>();

function indexOf(overrides: NonNullable<JobSpec['overrides']>): Map<number, JobOverride> {
  let index = indexes.get(overrides);
  if (index) return index;
  index = new Map();
  for (const [key, override] of Object.entries(overrides)) {
    for (const [first, last] of rangesOf(key)) for (let at = first; at <= last; at++) index.set(at, override);
  }
  indexes.set(overrides, index);
  return index;
}

/** In rising order. Some may lie beyond `instances`, and apply once the job is scaled up. */
export function overriddenInstances({ overrides }: JobSpec): number[] {
  return overrides ? [...indexOf(overrides).keys()].sort((a, b) => a - b) : [];
}

export function fieldsOf(spec: JobSpec, instance: number | undefined): TaskFields {
  const override = spec.overrides && instance !== undefined ? indexOf(spec.overrides).get(instance) : undefined;
  if (!override) return spec;
  return {
    ...replaceFields(spec, override),
    resources: sortedByKey({ ...spec.resources, ...override.resources }),
    env: sortedByKey({ ...spec.env, ...override.env }),
    launchEnv: sortedByKey({ ...spec.launchEnv, ...override.launchEnv }),
    labels: sortedByKey({ ...spec.labels, ...override.labels }),
  };
}

/** `command` and `args` exclude each other, so either replaces both. */
export function replaceFields(job: JobOverride, override: JobOverride): JobOverride {
  const { command, args } = override.command === undefined && override.args === undefined ? job : override;
  return { ...job, ...override, command, args };
}
