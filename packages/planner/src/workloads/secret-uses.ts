// Which jobs depend on a secret, and whether a spec's secrets can be given to its tasks.
import { nearestWord, policyOf, type JobSpec } from '@paceline/jobspec';
import { MAX_SECRET_BYTES } from '@paceline/taskbuilder';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import { Refusal } from '../records/refusal.js';
import { nameListsOf, namesSecrets, secretKeysOf } from '../secrets/names.js';
import type { WorkloadNeeds } from './needs.js';
import { versionToReturnTo } from './results.js';

export interface SecretUse {
  readonly job: Job;
  readonly version: Version;
}

/** Those that it may launch without anybody submitting or naming one. A stopped or finished job can be started. */
function launchableVersions(job: Job): Version[] {
  const fallback = job.isUpdating && job.policy.update.autoRollback ? versionToReturnTo(job) : undefined;
  return [job.target, ...job.heldBackVersions, ...(fallback ? [fallback] : [])];
}

/** By the secret's key, with each job's newest version first. */
export function usesOfSecrets({ jobs }: WorkloadNeeds): Map<string, SecretUse[]> {
  const uses = new Map<string, SecretUse[]>();
  for (const job of jobs.byId.values()) {
    if (job.record.goal === 'delete' || !namesSecrets(job)) continue;
    for (const version of launchableVersions(job)) {
      for (const key of secretKeysOf(version)) {
        const known = uses.get(key) ?? [];
        if (known.push({ job, version }) === 1) uses.set(key, known);
      }
    }
  }
  return uses;
}

/**
 * An update keeps instances at their earlier version until it reaches them, and that version's tasks get its own pool's
 * secrets. So a service that names secrets moves only by itself. `before` and `after` may have their secrets hidden.
 */
export function checkMove(job: Job, before: Version, after: Version): void {
  const { pool } = before.policy;
  if (!job.isService || after.policy.pool === pool) return;
  const hasSecrets = (version: Version): boolean => secretKeysOf(version).length > 0;
  const refusal = (when: string, remedy: string): Refusal => {
    const cause = `Job ${job.name} cannot move to the pool ${after.policy.pool} ${when}`;
    return new Refusal(
      'secret-in-use',
      `${cause}, since its old tasks would go on getting the secrets of ${pool}. ${remedy}`,
    );
  };
  if (job.heldBackVersions.some(hasSecrets))
    throw refusal('during an unfinished update', 'Let the update finish, or roll it back, and then move the job.');
  if (job.record.goal === 'run' && hasSecrets(job.target) && !after.runsLike(before))
    throw refusal(
      'in an update that replaces its tasks',
      'Change "pool" and the rest in two steps, or stop the job first.',
    );
}

export function isTooLargeForATask(spec: JobSpec, bytesOf: (name: string) => number): boolean {
  return nameListsOf(spec).some((names) => names.reduce((sum, name) => sum + bytesOf(name), 0) > MAX_SECRET_BYTES);
}

export const TOO_LARGE = `more than ${MAX_SECRET_BYTES / 1024} KiB, which is the most that one task can be given`;

/** `who` names the spec, as the subject of a sentence. */
export function findSecretsRefusal({ secrets }: WorkloadNeeds, spec: JobSpec, who: string): Refusal | undefined {
  const names = nameListsOf(spec).flat();
  if (names.length === 0) return undefined;
  const { pool } = policyOf(spec);
  const missing = names.find((name) => !secrets.currentValue(pool, name));
  if (missing !== undefined) {
    const known = secrets.existing.flatMap(({ record }) => (record.pool === pool ? record.name : []));
    const meant = nearestWord(missing, known);
    const cause = `${who} names the secret "${missing}", which its pool ${pool} does not have.`;
    const remedy = `\`paceline secret set ${missing} --pool ${pool}\` creates it.`;
    return new Refusal('unknown-secret', `${cause}${meant === undefined ? '' : ` Did you mean "${meant}"?`} ${remedy}`);
  }
  if (!isTooLargeForATask(spec, (name) => secrets.currentValue(pool, name)?.bytes ?? 0)) return undefined;
  return new Refusal(
    'secrets-too-large',
    `${who} names secrets that come to ${TOO_LARGE}. Name fewer, or use references.`,
  );
}

export function checkSecrets(needs: WorkloadNeeds, spec: JobSpec, who: string): void {
  const refusal = findSecretsRefusal(needs, spec, who);
  if (refusal) throw refusal;
}
