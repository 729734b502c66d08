import type { ResourceLimits } from '@paceline/taskbuilder';
import { unlessEmpty } from '../../plain-data.js';
import type { Fields } from '../fields.js';

/** For an app, or a pod's container. `resources` are its own, as converted. */
export function convertResourceLimits(
  owner: Fields,
  resources: Readonly<Record<string, number>>,
): ResourceLimits | undefined {
  const given = owner.map('resourceLimits');
  const limits: Record<string, number | 'unlimited'> = {};
  for (const name of ['cpus', 'mem']) {
    const limit = given.raw(name) === 'unlimited' ? 'unlimited' : given.number(name);
    if (limit === undefined) continue;
    const request = resources[name] ?? 0;
    if (limit !== 'unlimited' && limit < request) given.invalid(name, `must be "unlimited", or at least ${request}`);
    else limits[name] = limit;
  }
  return unlessEmpty(limits);
}
