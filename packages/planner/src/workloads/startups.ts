// Judges whether a service comes up after a request. A startup that fails changes nothing: its tasks are still retried.
import type { Job } from '../jobs/job.js';
import { countUnavailable } from './availability.js';
import type { WorkloadNeeds } from './needs.js';
import { noteFailed } from './results.js';
import { findFailure } from './update-rules.js';

/** One that is under way goes on, so that frequent requests cannot put its verdict off. */
export function ensureStartup(needs: WorkloadNeeds, job: Job): void {
  if (job.record.startup?.state !== 'waiting') beginStartup(needs, job);
}

export function beginStartup({ context, jobs, replacements }: WorkloadNeeds, job: Job): void {
  if (!job.isService || job.record.goal !== 'run') return;
  if (!job.isUpdating || job.awaitsPromotion) replacements.of(job).furthest = undefined;
  jobs.save(job, { startup: { state: 'waiting', firstRun: context.runs.next(), failures: 0 } });
}

export function judgeStartup(needs: WorkloadNeeds, job: Job): void {
  const { controls, jobs } = needs;
  const { startup } = job.record;
  if (!startup || job.isSweeping) return;
  if (isUp(needs, job)) {
    jobs.save(job, { startup: undefined });
    return;
  }
  // An update that is rolling is judged itself, and a new startup follows it.
  if (startup.state === 'failed' || (job.isUpdating && !job.awaitsPromotion) || !controls.subscription) return;
  const reason = findFailure(needs, job, startup.failures);
  if (reason === undefined) return;
  jobs.save(job, { startup: { ...startup, state: 'failed', reason } });
  if (!job.canary) noteFailed(needs, job, job.record.version - 1);
}

function isUp(needs: WorkloadNeeds, job: Job): boolean {
  // A daemon has no instances until the agents are known.
  if (job.roster && needs.placement.cluster.agentCount === 0) return false;
  return countUnavailable(needs, job) === 0 && !job.record.restartsBelowRun && !job.isRollingBack;
}
