import { toMilli } from '@paceline/core';
import { checkObject, checkOneOf } from './checks.js';
import { invalidTask } from './errors.js';

/** The most that a task may use, where that is more than its `resources`. `mem` is in MiB. */
export interface ResourceLimits {
  readonly cpus?: number | 'unlimited';
  readonly mem?: number | 'unlimited';
}

const NAMES = ['cpus', 'mem'] as const;

export function checkResourceLimits(limits: ResourceLimits, resources: Readonly<Record<string, number>>): void {
  checkObject(limits, 'resourceLimits');
  for (const name of Object.keys(limits)) checkOneOf(name, 'A key of resourceLimits', NAMES);
  for (const name of NAMES) {
    const [limit, request, place] = [limits[name], resources[name], `resourceLimits.${name}`];
    if (limit === undefined) continue;
    if (!request) throw invalidTask(place, `needs resources.${name}`);
    if (limit !== 'unlimited' && !(Number.isFinite(limit) && toMilli(limit) >= toMilli(request)))
      throw invalidTask(place, `must be "unlimited", or a number that is at least resources.${name}`);
  }
}

/** As `TaskInfo.limits`. They are rounded as the resources are, so that equal amounts stay equal. */
export function limitsOf(limits: ResourceLimits): Record<string, { value: number }> {
  return Object.fromEntries(
    NAMES.flatMap((name) => {
      const limit = limits[name];
      return limit === undefined ? [] : [[name, { value: limit === 'unlimited' ? Infinity : toMilli(limit) / 1000 }]];
    }),
  );
}
