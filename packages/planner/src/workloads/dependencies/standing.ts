// How a parent stands towards the jobs that wait for it.
import type { ParentState } from '@paceline/api';
import type { Dependency } from '@paceline/jobspec';
import type { Job } from '../../jobs/job.js';
import type { WorkloadNeeds } from '../needs.js';
import { isAvailableInFull } from '../results.js';

export interface Standing {
  readonly state: ParentState;
  /** The job that was judged. */
  readonly job?: Job;
  /** A batch job has finished, well or not. */
  readonly hasEnded?: boolean;
  /** A service is available only because an update that failed at this time was undone. */
  readonly undoneAtMs?: number | undefined;
}

export function standingOf(needs: WorkloadNeeds, name: string): Standing {
  const job = needs.jobs.byName.get(name);
  if (!job) return { state: 'unknown' };
  if (job.record.goal === 'delete') return { state: 'deleted', job };
  return job.kind === 'batch' ? ofBatch(job) : ofService(needs, job);
}

function ofBatch(job: Job): Standing {
  const { outcomes, spec, record } = job;
  // One without instances has not run: it waits to be scaled up.
  const hasEnded = spec.instances > 0 && outcomes.succeeded + outcomes.failed >= spec.instances;
  if (hasEnded) return { state: outcomes.failed > 0 ? 'failed' : 'met', job, hasEnded };
  return { state: record.goal === 'stop' ? 'stopped' : 'waiting', job };
}

function ofService(needs: WorkloadNeeds, job: Job): Standing {
  const { goal, rollout, startup, awaiting } = job.record;
  if (goal === 'stop') return { state: 'stopped', job };
  if (rollout?.state === 'failed') return { state: 'failed', job };
  const wasUndone = rollout?.reason !== undefined && job.target.record.cause === 'rollback';
  // Without a subscription, what is known of its tasks may be old.
  const isSettled = !awaiting && !job.isSweeping && rollout?.state !== 'rolling' && !!needs.controls.subscription;
  const lack = startup?.state === 'failed' ? 'failed' : 'waiting';
  const state = isSettled && isAvailableInFull(needs, job) ? 'met' : lack;
  return { state, job, undoneAtMs: wasUndone ? rollout.startedAtMs : undefined };
}

/** What a standing means to one dependent, which has waited since `sinceMs`. */
export function stateFor({ on }: Dependency, { state, hasEnded, undoneAtMs }: Standing, sinceMs: number): ParentState {
  if (on === 'end' && hasEnded) return 'met';
  // The dependent most likely needs the update that failed, so the version before it is no success.
  return undoneAtMs !== undefined && undoneAtMs >= sinceMs ? 'failed' : state;
}

/** Nothing comes of such a parent until somebody acts. */
export const isDeadEnd = (state: ParentState): boolean =>
  state === 'failed' || state === 'stopped' || state === 'deleted';
