// How a job is doing, beside the status that says what it is doing.
import type { JobCondition } from '@paceline/api';
import type { Job } from '../jobs/job.js';
import type { WorkloadNeeds } from './needs.js';

export function conditionOf(needs: WorkloadNeeds, job: Job): JobCondition {
  const { goal, rollout } = job.record;
  if (job.isFinished) return job.outcomes.failed > 0 ? 'failed' : 'well';
  if (goal !== 'run' || job.isTemplate) return 'well';
  if (rollout?.state === 'failed') return 'update-failed';
  if (needs.backoffs.countLooping(job) > 0) return 'crash-looping';
  return job.isService ? ofService(needs, job) : ofBatch(needs, job);
}

function ofService({ tasks, backoffs }: WorkloadNeeds, job: Job): JobCondition {
  const { ready, running, unreachable } = tasks.of(job).counts;
  const { rollout } = job.record;
  // The scheduler's own rollback is told until somebody changes the job.
  const wasUndone = rollout?.reason !== undefined && job.target.record.cause === 'rollback';
  if (ready >= job.instanceCount) return wasUndone ? 'update-failed' : 'well';
  return running + unreachable + backoffs.of(job).size === 0 ? 'waiting' : 'degraded';
}

function ofBatch({ tasks, backoffs }: WorkloadNeeds, job: Job): JobCondition {
  const { status, counts } = tasks.of(job);
  if (job.outcomes.failed + counts.unreachable + backoffs.countWaiting(job) > 0) return 'degraded';
  return status === 'pending' || counts.starting + counts.running === 0 ? 'waiting' : 'well';
}
