// Which stored secrets a job names. They are those of the pool in the same spec, so a move changes no earlier version's.
import type { JobOverride, JobSpec } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import { secretKeyOf } from './secret.js';

const NONE: readonly string[] = [];
const keysByVersion = new WeakMap<Version, readonly string[]>();

/** A name comes once for each variable that gets it. */
export function namesIn({ secrets }: { readonly secrets?: readonly { readonly name?: string }[] }): readonly string[] {
  return secrets ? secrets.flatMap(({ name }) => name ?? []) : NONE;
}

/** For the job's own task with its sidecars, and for each override that has secrets or sidecars of its own. */
export function nameListsOf(spec: JobSpec): (readonly string[])[] {
  const tasks: readonly JobOverride[] = [spec, ...Object.values(spec.overrides ?? {})];
  const takesFromJob = (task: JobOverride, key: 'secrets' | 'sidecars'): boolean => !task.replace?.includes(key);
  const lists = tasks
    .filter((task) => task.secrets ?? task.sidecars)
    .map((task) => {
      const { secrets = takesFromJob(task, 'secrets') ? spec.secrets : [] } = task;
      const { sidecars = takesFromJob(task, 'sidecars') ? spec.sidecars : [] } = task;
      return [{ secrets }, ...(sidecars ?? [])].flatMap(namesIn);
    });
  return lists.filter((names) => names.length > 0);
}

export function secretKeysOf(version: Version): readonly string[] {
  const { spec, policy } = version;
  if (!spec.secrets && !spec.sidecars && !spec.overrides) return NONE;
  let keys = keysByVersion.get(version);
  keys ??= [...new Set(nameListsOf(spec).flat())].map((name) => secretKeyOf(policy.pool, name));
  keysByVersion.set(version, keys);
  return keys;
}

/** In any version that it keeps. */
export function namesSecrets({ versions }: Job): boolean {
  for (const version of versions.values()) if (secretKeysOf(version).length > 0) return true;
  return false;
}
