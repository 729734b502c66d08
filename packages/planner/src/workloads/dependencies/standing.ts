// How a parent stands towards the jobs that wait for it.
import type { ParentState } from '@paceline/api';
import type { Dependency } from '@paceline/jobspec';
import type { Job } from '../../jobs/job.js';
import type { WorkloadNeeds } from '../needs.js';
import { isAvailableInFull } from '../results.js';

export interface StandingNeeds extends WorkloadNeeds {
  readonly schedules: { readonly nowMs: number; nextAtMs(template: Job): number };
}

export interface Standing {
  readonly state: ParentState;
  /** The job that was judged. For a template, that is its newest child. */
  readonly job?: Job;
  /** A batch job has finished, well or not. */
  readonly hasEnded?: boolean;
  /** A template's time has come, so a job that fires at the same time must not go by the child before. */
  readonly isDue?: boolean;
  /** A service is available only because an update that failed at this time was undone. */
  readonly undoneAtMs?: number | undefined;
}

export function standingOf(needs: StandingNeeds, name: string): Standing {
  const job = needs.jobs.byName.get(name);
  if (!job) return { state: 'unknown' };
  if (job.record.goal === 'delete') return { state: 'deleted', job };
  if (job.isTemplate) return ofTemplate(needs, job);
  return job.kind === 'batch' ? ofBatch(job) : ofService(needs, job);
}

function ofTemplate({ jobs, schedules }: StandingNeeds, template: Job): Standing {
  const child = jobs.childrenOf(template).findLast(({ record }) => record.goal !== 'delete');
  if (!child) return { state: template.record.goal === 'stop' ? 'stopped' : 'waiting' };
  // A child that is stopped to make way for the next is no dead end.
  if (child.record.goal === 'stop' && !child.isFinished && template.record.schedule?.waiting)
    return { state: 'waiting' };
  return { ...ofBatch(child), isDue: template.isFiring && schedules.nextAtMs(template) <= schedules.nowMs };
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
export function stateFor({ on }: Dependency, standing: Standing, sinceMs: number): ParentState {
  const { state, hasEnded, isDue, undoneAtMs } = standing;
  if (isDue) return 'waiting';
  if (on === 'end' && hasEnded) return 'met';
  // The dependent most likely needs the update that failed, so the version before it is no success.
  return undoneAtMs !== undefined && undoneAtMs >= sinceMs ? 'failed' : state;
}

/** Nothing comes of such a parent until somebody acts. */
export const isDeadEnd = (state: ParentState): boolean =>
  state === 'failed' || state === 'stopped' || state === 'deleted';
