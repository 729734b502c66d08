// The rules of a job's `update` by which both an update and a startup fail.
import { counted } from '@paceline/text';
import type { Job } from '../jobs/job.js';
import type { WorkloadNeeds } from './needs.js';
import type { ServiceReplacements } from './replacements.js';

/** Why it has failed, if it has. If not, the job is reviewed again at its deadline. */
export function findFailure(needs: WorkloadNeeds, job: Job, failures: number): string | undefined {
  const { context, controls, jobs } = needs;
  const { deadlineMs } = job.policy.update;
  const excess = findExcessOfFailures(job, failures);
  if (excess !== undefined) return excess;
  if (!controls.mayLaunch(job.record) || job.record.awaiting) return undefined;
  if (job.record.displaced) {
    // The deadline starts afresh once its preempted instances have tasks again.
    needs.replacements.of(job).furthest = undefined;
    return undefined;
  }
  const progressAtMs = noteProgress(needs.replacements.of(job), context.nowMs);
  const deadlineAtMs = Math.max(progressAtMs, controls.launchingSinceMs) + deadlineMs;
  if (context.nowMs >= deadlineAtMs) return `it made no progress within its deadline of ${deadlineMs / 1000} s`;
  jobs.markDirtyAt(job, deadlineAtMs);
  return undefined;
}

export function findExcessOfFailures({ policy, record }: Job, failures: number): string | undefined {
  if (failures < policy.update.maxFailures) return undefined;
  const last = record.lastFailure?.message ?? record.lastFailure?.reason;
  return `${counted(failures, 'new task')} failed${last ? `, the last with: ${last}` : ''}`;
}

/** Returns when the job last came further than before. Scaling up and down again is no progress. */
function noteProgress(sets: ServiceReplacements, nowMs: number): number {
  const { ofOldVersion, available, furthest } = sets;
  if (furthest && ofOldVersion.size >= furthest.old && available.size <= furthest.available) return furthest.atMs;
  sets.furthest = {
    old: Math.min(ofOldVersion.size, furthest?.old ?? Infinity),
    available: Math.max(available.size, furthest?.available ?? 0),
    atMs: nowMs,
  };
  return nowMs;
}
