// Rewrites a job of store format 1 where a key had another meaning there.
import { dockerUserOf } from '@paceline/taskbuilder';
import type { Duration, JobOverride, JobSpec } from './job-spec.js';
import { withWholeSections } from './merge.js';
import { without } from './plain-data.js';
import { durationMs } from './units.js';

const TIMINGS = ['delay', 'interval', 'timeout', 'gracePeriod'] as const;

/** A job as release 0.1.0 stored it, rewritten so that each instance builds the same task. Apply it only once. */
export function upgradeSpec(stored: JobSpec): JobSpec {
  const job = keepImageUser(withoutZeros(stored), stored);
  if (!stored.overrides) return job;
  const overrides = Object.entries(stored.overrides).map(([key, own]) => [key, upgradeOverride(job, own)] as const);
  return { ...job, overrides: Object.fromEntries(overrides) };
}

/** An override's container, executor and health check took the place of the job's. */
function upgradeOverride(job: JobSpec, stored: JobOverride): JobOverride {
  const [own, task] = [withoutZeros(stored), { ...job, ...stored }];
  if (own.container) return withWholeSections(job, keepImageUser(own, task));
  return keepImageUser(withWholeSections(job, own), task);
}

/** A duration of 0 meant the default. */
function withoutZeros<Fields extends JobOverride>(fields: Fields): Fields {
  const { healthCheck: check, killGracePeriod } = fields;
  const zeros = TIMINGS.filter((key) => check && isZero(check[key]));
  return {
    ...fields,
    ...(check && { healthCheck: without(check, zeros) }),
    // Written out, since an override without it would take the job's.
    ...(isZero(killGracePeriod) && { killGracePeriod: '30s' }),
  };
}

function isZero(duration: Duration | undefined): boolean {
  return duration !== undefined && durationMs(duration) === 0;
}

/** A Docker container ran as its image's user, whatever the `user` of its task. */
function keepImageUser<Fields extends JobOverride>(fields: Fields, task: JobOverride): Fields {
  if (dockerUserOf(task) === undefined) return fields;
  return { ...fields, container: { type: 'docker', ...fields.container, useImageUser: true } };
}
