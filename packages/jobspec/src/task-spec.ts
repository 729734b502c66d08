import type { TaskSpec } from '@paceline/taskbuilder';
import type { JobOverride, JobSpec } from './job-spec.js';
import { mergeFields, TEXT_MAPS } from './merge.js';
import { overrideOf } from './overrides.js';
import { without } from './plain-data.js';
import { resolve } from './resolve.js';
import type { Resolved } from './schema/key.js';
import { TASK, type taskKeys } from './schema/task.js';

/** What the task of this instance needs. Without an instance, that of every instance that has no override. */
export function taskSpecOf(spec: JobSpec, instance?: number): TaskSpec {
  return taskOf(spec, overrideOf(spec, instance));
}

/** As `taskSpecOf`, without `env`, `launchEnv` and `labels`, whose size therefore costs nothing. */
export function taskOutlineOf(spec: JobSpec, instance?: number): TaskSpec {
  const override = overrideOf(spec, instance);
  return taskOf(without(spec, TEXT_MAPS), override && without(override, TEXT_MAPS));
}

/** The rules of a valid job leave no merged task incomplete. */
function taskOf(job: JobOverride, override: JobOverride | undefined): Resolved<typeof taskKeys> {
  const fields = override ? mergeFields(job, override) : job;
  return resolve(fields, TASK, { restartingOnly: true }) as Resolved<typeof taskKeys>;
}
