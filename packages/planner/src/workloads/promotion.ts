// When an update's canaries wait, and how their promotion lets the other instances follow.
import { countInRanges } from '@paceline/core';
import { countedDoing } from '@paceline/text';
import type { Job } from '../jobs/job.js';
import { Refusal } from '../records/refusal.js';
import { amendCanary, followInstances, lackingCanaries, type CanaryNeeds } from './canaries.js';
import { heldBackAfterWait } from './held-back.js';
import type { WorkloadNeeds } from './needs.js';

const ASK_AGAIN_MS = 1000;

export function reviewCanaries(needs: CanaryNeeds, job: Job): void {
  if (!job.canary) return;
  followInstances(needs, job, job.canary);
  const { context, controls, jobs, tasks, replacements } = needs;
  const { goal, awaiting } = job.record;
  const sets = replacements.of(job);
  if (goal !== 'run' && job.awaitsPromotion) amendCanary(needs, job, { phase: 'moving' });
  if (goal !== 'run' || awaiting || !job.isUpdating || lackingCanaries(needs, job).length > 0) {
    sets.canariesAvailableSinceMs = undefined;
    return;
  }
  if (job.isSweeping || !controls.subscription) return;
  if (!job.awaitsPromotion) {
    amendCanary(needs, job, { phase: 'waiting' });
    jobs.update(job, { startup: undefined });
  }
  sets.canariesAvailableSinceMs =
    job.canary.instances.length > 0 ? (sets.canariesAvailableSinceMs ?? context.nowMs) : undefined;
  const atMs = autoPromoteAtMs(needs, job);
  if (atMs === undefined) return;
  if (context.nowMs < atMs) jobs.markDirtyAt(job, atMs);
  // What the store says of a task may be behind, until Mesos has spoken of it in this subscription.
  else if (tasks.unheardCount > 0 || !controls.mayLaunch(job.record))
    jobs.markDirtyAt(job, context.nowMs + ASK_AGAIN_MS);
  else promote(needs, job);
}

/** Nobody has watched the canaries between two subscriptions, so each one starts the time over. */
export function autoPromoteAtMs({ controls, replacements }: WorkloadNeeds, job: Job): number | undefined {
  const { autoPromoteMs } = job.policy.update;
  const sinceMs = replacements.of(job).canariesAvailableSinceMs;
  if (autoPromoteMs === undefined || sinceMs === undefined || !controls.subscription) return undefined;
  return Math.max(sinceMs, controls.subscription.sinceMs) + autoPromoteMs;
}

/** Why the job cannot be promoted now, if it cannot. */
export function findObstacleToPromotion(needs: WorkloadNeeds, job: Job): string | undefined {
  const { name, canary, record } = job;
  if (!canary) return `Job ${name} has no canaries. An update has them only if its file sets update.canary.`;
  if (!job.isUpdating) return `The update of ${name} has failed. Submit a corrected job, or roll it back.`;
  if (record.goal !== 'run') return `Job ${name} is stopped. Start it, and promote it once its canaries are available.`;
  if (record.awaiting) return `The update of ${name} waits for other jobs. \`paceline why ${name}\` names them.`;
  if (job.isSweeping) return `The last change to ${name} has yet to reach all its instances. Try again in a moment.`;
  const lacking = countInRanges(lackingCanaries(needs, job));
  if (lacking === 0) return undefined;
  const lack = `${countedDoing(lacking, 'canary instance', 'is', 'are')} not available with the new version of ${name}`;
  return `${lack}. \`paceline why ${name}\` says more.`;
}

export function promoteJob(needs: CanaryNeeds, job: Job): void {
  const obstacle = findObstacleToPromotion(needs, job);
  if (obstacle !== undefined) throw new Refusal('not-promotable', obstacle);
  promote(needs, job);
}

function promote({ jobs, tasks, backoffs, replacements, sweeps }: CanaryNeeds, job: Job): void {
  const { rollout } = job.record;
  const [ofJob, sets] = [tasks.of(job), replacements.of(job)];
  jobs.update(job, {
    rollout: rollout && { ...rollout, canary: undefined, baseline: ofJob.counts.ready },
    startup: undefined,
  });
  jobs.save(job, { heldBack: heldBackAfterWait(ofJob, sets) });
  sets.furthest = undefined;
  backoffs.forgetAll(job);
  sweeps.rederive(job);
}
