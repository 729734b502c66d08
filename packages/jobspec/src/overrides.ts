import type { JobOverride, JobSpec } from './job-spec.js';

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

export function overrideOf({ overrides }: JobSpec, instance: number | undefined): JobOverride | undefined {
  return overrides && instance !== undefined ? indexOf(overrides).get(instance) : undefined;
}
