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
export function taskSpecOf(spec: JobSpec, instance?: number, scheduledTime?: string): TaskSpec {
  const override = overrideOf(spec, instance);
  const task = taskOf(spec, override);
  if (scheduledTime === undefined) return task;
  const { launchEnv, sidecars } = override ? mergeFields(spec, override) : spec;
  const withTime = <Member extends Pick<TaskSpec, 'env'>>(
    member: Member,
    asked: JobOverride['launchEnv'] = {},
  ): Member => {
    const names = Object.keys(asked).filter((name) => asked[name] === 'scheduledTime');
    if (names.length === 0) return member;
    return { ...member, env: { ...member.env, ...Object.fromEntries(names.map((name) => [name, scheduledTime])) } };
  };
  const main = withTime(task, launchEnv);
  if (!main.sidecars) return main;
  return { ...main, sidecars: main.sidecars.map((sidecar, at) => withTime(sidecar, sidecars?.[at]?.launchEnv)) };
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
