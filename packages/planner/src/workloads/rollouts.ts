// Decides when an update or a rollback is complete, or has failed.
import type { Job } from '../jobs/job.js';
import type { RolloutRecord } from '../records/stored.js';
import { countUnavailable, countUnplaceable, countUnsettled } from './availability.js';
import { withOldTasks } from './held-back.js';
import { reviewCanaries } from './promotion.js';
import { isAvailableInFull, noteFailed, versionToReturnTo } from './results.js';
import { findSecretsRefusal } from './secret-uses.js';
import { beginStartup } from './startups.js';
import { findUnfitPool } from './submission.js';
import { findExcessOfFailures, findFailure } from './update-rules.js';
import { addVersion, returnTo, type VersionNeeds } from './versions.js';

export function judgeRollout(needs: VersionNeeds, job: Job): void {
  // A canary's failure comes before a promotion that is due in the same turn.
  judgeOutcome(needs, job);
  reviewCanaries(needs, job);
}

function judgeOutcome(needs: VersionNeeds, job: Job): void {
  const { rollout, goal } = job.record;
  if (!rollout || rollout.state === 'done' || goal !== 'run' || job.isSweeping || !needs.controls.subscription) return;
  if (job.record.awaiting) return;
  if (isComplete(needs, job, rollout)) {
    const reason = rollout.state === 'failed' ? undefined : rollout.reason;
    needs.jobs.update(job, { rollout: { ...rollout, state: 'done', reason, canary: undefined }, heldBack: undefined });
    // The instances that a rollout need not wait for are still to come up.
    if (rollout.kind === 'update') beginStartup(needs, job);
    return;
  }
  // A rollback has nowhere else to go, so it keeps trying.
  if (!job.isUpdating) return;
  const cause = job.awaitsPromotion
    ? findExcessOfFailures(job, rollout.failures)
    : findFailure(needs, job, rollout.failures);
  if (cause === undefined) return;
  failUpdate(needs, job, rollout, `The update to version ${job.record.version} failed: ${cause}`);
  beginStartup(needs, job);
}

/** Instances that had no room before the rollout do not hold it up. An update that has failed must do better. */
function isComplete(needs: VersionNeeds, job: Job, { kind, state, baseline }: RolloutRecord): boolean {
  if (state === 'failed') return isAvailableInFull(needs, job);
  if (job.canary) return false;
  if (job.roster && isAvailableInFull(needs, job)) return true;
  const { ofOldVersion, available, standIns } = needs.replacements.of(job);
  if (ofOldVersion.size > 0 || countUnsettled(needs, job) > 0) return false;
  if (available.size + standIns.size >= Math.min(job.instanceCount, Math.max(1, baseline))) return true;
  return kind === 'rollback' && countUnavailable(needs, job) <= countUnplaceable(needs, job);
}

function failUpdate(needs: VersionNeeds, job: Job, rollout: RolloutRecord, reason: string): void {
  const { context, jobs, tasks, sweeps, servicePorts } = needs;
  noteFailed(needs, job, rollout.fromVersion);
  const earlier = versionToReturnTo(job);
  const refusal = earlier && findSecretsRefusal(needs, earlier.spec, `Version ${earlier.record.version}`);
  if (earlier && !refusal && job.policy.update.autoRollback && servicePorts.findClash(earlier.spec) === undefined) {
    context.step.warn('rollout-failed', `${job.name}: ${reason}. Rolling back to version ${earlier.record.version}.`);
    const change = returnTo(job, earlier, 'paceline');
    // Nobody is there to choose another pool, and a service that works matters more than where it is counted.
    const spec = findUnfitPool(needs, earlier.policy.pool) ? { ...change.spec, pool: job.pool.name } : change.spec;
    // For the same reason it keeps its present parents, if those of the earlier version would close a cycle.
    const parents = needs.dependencies.graph.findCycle(spec) && { after: job.policy.after };
    addVersion(needs, job, { ...change, spec: { ...spec, ...parents } }, reason);
    return;
  }
  const remedy = earlier
    ? `Submit a corrected job, or run \`paceline rollback ${job.name}\`.`
    : 'No earlier version was seen available in full, so submit a corrected job.';
  context.step.warn('rollout-failed', `${job.name}: ${reason}. ${refusal ? `${refusal.message} ` : ''}${remedy}`);
  jobs.update(job, { rollout: { ...rollout, state: 'failed', reason }, heldBack: withOldTasks(tasks.of(job)) });
  sweeps.rederive(job);
}
