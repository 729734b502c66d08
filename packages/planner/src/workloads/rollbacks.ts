// What a rollback means. It changes nothing, so that the command and its plan share it.
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import { Refusal } from '../records/refusal.js';
import { ambiguousChange, checkSomethingRuns, rerunOfTemplate, type Rerun } from './edits.js';
import { checkGangCount } from './gang-size.js';
import { versionToReturnTo } from './results.js';
import { checkMayBecomeTemplate } from './schedules/admission.js';
import { checkSecrets } from './secret-uses.js';
import { checkRole, findUnfitPool } from './submission.js';
import { returnTo, type VersionNeeds } from './versions.js';
import { checkVolumesStay } from './volume-changes.js';

/** The version with this number, or without one the job's own choice, if the job can have its spec again. */
export function admitRollback(needs: VersionNeeds, job: Job, version: number | undefined): Version {
  const earlier = version === undefined ? versionToReturnTo(job) : job.versions.get(version);
  if (!earlier) {
    const none = job.isService
      ? 'no other version that was seen available in full. Name the one to return to'
      : 'no other version to return to';
    const lack = version === undefined ? none : `no version ${version}`;
    throw new Refusal('version-not-found', `Job ${job.name} has ${lack}.`);
  }
  checkMayBecomeTemplate(needs, job, earlier.spec);
  checkGangCount(returnTo(job, earlier, '').spec);
  checkVolumesStay(needs, earlier.spec);
  checkRole(needs, earlier.policy.role);
  const unfit = findUnfitPool(needs, earlier.policy.pool);
  if (unfit) {
    const cause = `Version ${earlier.record.version} of ${job.name} was in a pool that it cannot return to. ${unfit.cause}`;
    throw new Refusal('unknown-pool', `${cause} Submit that version's file with "pool: ${job.pool.name}" instead.`);
  }
  checkSecrets(needs, earlier.spec, `Version ${earlier.record.version} of ${job.name}`);
  needs.dependencies.checkNoCycle(earlier.spec, `Version ${earlier.record.version} of ${job.name}`);
  needs.servicePorts.check(earlier.spec);
  return earlier;
}

/** `before` and `after` stand for the job's version and the new one, perhaps with their secrets hidden. */
export function rerunOfRollback(
  job: Job,
  before: Version,
  after: Version,
  asked: Rerun | undefined,
): Rerun | undefined {
  if (job.kind !== 'batch') return undefined;
  if (before.policy.schedule ?? after.policy.schedule) return rerunOfTemplate(after);
  if (!asked && after.countChangedTasks(before) > 0) throw ambiguousChange(job, after.spec);
  if (asked === 'unfinished') checkSomethingRuns(job, before, after);
  return asked;
}
