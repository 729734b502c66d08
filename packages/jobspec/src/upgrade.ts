// Rewrites a job of store format 1 where a key had another meaning there.
import { dockerEntrypointOf, dockerUserOf } from '@paceline/taskbuilder';
import type { JobOverride, JobSpec } from './job-spec.js';
import { withWholeSections } from './merge.js';
import { without } from './plain-data.js';
import { durationMs, type Duration } from './units.js';

const TIMINGS = ['delay', 'interval', 'timeout', 'gracePeriod'] as const;

/** A job as release 0.1.0 stored it, rewritten so that each instance builds the same task. Apply it only once. */
export function upgradeSpec(stored: JobSpec): JobSpec {
  const job = keepNoMem(keepImageUser(withoutZeros(stored), stored));
  const upgraded = isAppended(job) ? asArgs(job, job.command) : job;
  if (!stored.overrides) return upgraded;
  const overrides = Object.entries(stored.overrides).map(
    ([key, own]) => [key, keepEntrypoint(upgradeOverride(job, own), own, stored)] as const,
  );
  return { ...upgraded, overrides: Object.fromEntries(overrides) };
}

/** A task without `mem` asked for none. Overrides inherit the 0. */
function keepNoMem(job: JobSpec): JobSpec {
  return 'mem' in job.resources ? job : { ...job, resources: { ...job.resources, mem: 0 } };
}

/** With Docker, a `command` that was a list went after the image's entry point, as `args` do. */
function isAppended(task: JobOverride): boolean {
  return dockerEntrypointOf(task) !== undefined;
}

function asArgs<Fields extends JobOverride>(fields: Fields, words: JobOverride['command']): Fields {
  return { ...without(fields, ['command']), args: words };
}

/** An instance needs the job's list written out if only one of the two has it as `args`. */
function keepEntrypoint(upgraded: JobOverride, own: JobOverride, job: JobSpec): JobOverride {
  const isOwn = (own.command ?? own.args) !== undefined;
  const { command } = isOwn ? own : job;
  const appends = isAppended({ command, container: own.container ?? job.container });
  if (!isOwn && appends === isAppended(job)) return upgraded;
  if (appends) return asArgs(upgraded, command);
  return isOwn ? upgraded : { ...upgraded, command };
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
