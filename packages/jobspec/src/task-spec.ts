import type { TaskSpec } from '@paceline/taskbuilder';
import type { JobOverride, JobSpec } from './job-spec.js';
import { mergeFields, TEXT_MAPS } from './merge.js';
import { overrideOf } from './overrides.js';
import { without } from './plain-data.js';
import { resolve } from './resolve.js';
import type { Resolved } from './schema/key.js';
import { TASK, type taskKeys } from './schema/task.js';

/**
 * What the task of this instance needs. Without an instance, that of every instance that has no override.
 * `scheduledTime` is the text for the variables of `launchEnv` that ask for it.
 */
export function taskSpecOf(spec: JobSpec, instance?: number, scheduledTime = ''): TaskSpec {
  const task = taskOf(spec, overrideOf(spec, instance));
  if (!task.launchEnv) return task as TaskSpec;
  const names = Object.keys(task.launchEnv).filter((name) => task.launchEnv?.[name] === 'scheduledTime');
  if (names.length === 0) return task as TaskSpec;
  // It is the same for every task of the job, so to the builder it is a plain variable.
  const env = { ...task.env, ...Object.fromEntries(names.map((name) => [name, scheduledTime])) };
  return { ...task, env, launchEnv: without(task.launchEnv, names) } as TaskSpec;
}

/** As `taskSpecOf`, without `env`, `launchEnv` and `labels`, whose size therefore costs nothing. */
export function taskOutlineOf(spec: JobSpec, instance?: number): TaskSpec {
  const override = overrideOf(spec, instance);
  return taskOf(without(spec, TEXT_MAPS), override && without(override, TEXT_MAPS)) as TaskSpec;
}

/** The rules of a valid job leave no merged task incomplete. */
function taskOf(job: JobOverride, override: JobOverride | undefined): Resolved<typeof taskKeys> {
  const fields = override ? mergeFields(job, override) : job;
  return resolve(fields, TASK, { restartingOnly: true }) as Resolved<typeof taskKeys>;
}
