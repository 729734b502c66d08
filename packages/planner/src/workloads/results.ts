// What has become of a service's versions, and which one a rollback returns to.
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import type { VersionResult } from '../records/stored.js';
import { countUnavailable } from './availability.js';
import type { WorkloadNeeds } from './needs.js';

export function resultOf({ record }: Job, version: Version): VersionResult | undefined {
  return record.results?.[version.record.version];
}

function note({ jobs }: WorkloadNeeds, job: Job, version: Version, result: VersionResult): void {
  const before = resultOf(job, version);
  if (before === result || before === 'available') return;
  jobs.save(job, { results: { ...job.record.results, [version.record.version]: result } });
}

/** For the versions after this one that run like the job's newest. */
export function noteFailed(needs: WorkloadNeeds, job: Job, afterVersion: number): void {
  for (const [number, version] of job.versions)
    if (number > afterVersion && version.runsLike(job.target)) note(needs, job, version, 'failed');
}

export function isAvailableInFull(needs: WorkloadNeeds, job: Job): boolean {
  const { ofOldVersion, cramped, available } = needs.replacements.of(job);
  const excused = available.size > cramped.size ? cramped.size : 0;
  const hasOthers = ofOldVersion.size > excused || needs.tasks.of(job).ofUnknownVersion.size > 0;
  return job.instanceCount > 0 && !hasOthers && countUnavailable(needs, job) === 0;
}

export function noteAvailable(needs: WorkloadNeeds, job: Job): void {
  const { context, controls, jobs, tasks, replacements } = needs;
  if (job.isSweeping || !controls.subscription) return;
  if (!job.canary && isAvailableInFull(needs, job)) note(needs, job, job.target, 'available');

  // An update may begin when every task is ready, but not yet for `minReady`. Their version can still prove itself.
  const update = job.unfinishedUpdate;
  const earlier = update && job.versions.get(update.fromVersion);
  if (!earlier || resultOf(job, earlier)) return;
  const { available, ofOldVersion } = replacements.of(job);
  // The old tasks may be those of an unfinished update that this one took over from.
  const itsTasks = [...tasks.of(job).countsByVersion].reduce(
    (sum, [one, count]) => sum + (one.runsLike(earlier) ? count : 0),
    0,
  );
  if (Math.min(update.baseline, available.size, ofOldVersion.size, itsTasks) < Math.max(1, earlier.spec.instances))
    return;
  const atMs = update.startedAtMs + earlier.policy.update.minReadyMs;
  if (context.nowMs >= atMs) note(needs, job, earlier, 'available');
  else jobs.markDirtyAt(job, atMs);
}

export function availableVersions(job: Job): Version[] {
  return [...job.versions.values()].filter((version) => resultOf(job, version) === 'available');
}

/** Where a rollback goes if nobody names a version. */
export function versionToReturnTo(job: Job): Version | undefined {
  const { target, unfinishedUpdate: update } = job;
  const all = [...job.versions.values()];
  const differs = (version: Version): boolean => version !== target && version.specDigest !== target.specDigest;
  if (job.kind === 'batch') return all.findLast(differs);
  if (update?.canary?.hasWayBack) return job.versions.get(update.fromVersion);
  if (update) return availableVersions(job).findLast(({ record }) => record.version <= update.fromVersion);
  const hasFailedSince = (version: Version): boolean =>
    all
      .slice(all.indexOf(version))
      .some((later) => resultOf(job, later) === 'failed' && later.specDigest === version.specDigest);
  return availableVersions(job).findLast((version) => differs(version) && !hasFailedSince(version));
}

/** Release 0.1.0 kept no results, so this goes by the last rollout. The newest version is noted once it is seen. */
export function presumedResults({ record: { rollout, version } }: Job): Record<number, VersionResult> {
  if (!rollout) return {};
  const results: Record<number, VersionResult> = {};
  const hadReadyTasks = rollout.baseline > 0;
  if (rollout.kind === 'update' && hadReadyTasks) results[rollout.fromVersion] = 'available';
  if (rollout.kind === 'rollback' && rollout.reason !== undefined) results[rollout.fromVersion] = 'failed';
  if (rollout.state === 'done' && hadReadyTasks) results[version] = 'available';
  if (rollout.state === 'failed') results[version] = 'failed';
  return results;
}
