// Which stored secrets a job names. They are those of the pool in the same spec, so a move changes no earlier version's.
import type { JobSpec } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import { secretKeyOf } from './secret.js';

const NONE: readonly string[] = [];
const keysByVersion = new WeakMap<Version, readonly string[]>();

/** A name comes once for each variable that gets it. */
export function namesIn({ secrets }: { readonly secrets?: readonly { readonly name?: string }[] }): readonly string[] {
  return secrets ? secrets.flatMap(({ name }) => name ?? []) : NONE;
}

/** For the job's own task, and for each override that has a list of its own. */
export function nameListsOf(spec: JobSpec): (readonly string[])[] {
  return [spec, ...Object.values(spec.overrides ?? {})].map(namesIn).filter((names) => names.length > 0);
}

export function secretKeysOf(version: Version): readonly string[] {
  const { spec, policy } = version;
  if (!spec.secrets && !spec.overrides) return NONE;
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
