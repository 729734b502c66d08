// When a job begins to wait for its parents, and what its release changes.
import { mergeRanges } from '@paceline/core';
import type { Job } from '../../jobs/job.js';
import { subtractRanges } from '../../jobs/ranges.js';
import type { Version } from '../../jobs/version.js';
import type { AwaitingRecord } from '../../records/dependencies.js';
import type { HeldBack, JobRecord } from '../../records/stored.js';
import { heldBackAfterWait } from '../held-back.js';
import type { WorkloadNeeds } from '../needs.js';
import { availableVersions } from '../results.js';
import type { Sweeps } from '../sweeps.js';
import { standingOf, stateFor, type StandingNeeds } from './standing.js';

/** Call for a new job, and for a new execution. If its parents are ready, its next review releases it. */
export function awaitStart({ context, jobs }: WorkloadNeeds, job: Job): void {
  if (job.policy.after.length > 0 && !job.isTemplate)
    jobs.save(job, { awaiting: { what: 'start', sinceMs: context.nowMs } });
}

/** What the job would wait for under its next version. It changes nothing, so `plan` asks it too. */
export function awaitingUnder(
  needs: StandingNeeds,
  job: Job,
  target: Version,
  rollsOut: boolean,
): AwaitingRecord | undefined {
  const { awaiting, goal } = job.record;
  const { cause } = target.record;
  const { after, schedule } = target.policy;
  if (schedule) return undefined;
  if (cause === 'rollback' && (awaiting?.what === 'update' || availableVersions(job).length > 0)) return undefined;
  if (cause !== 'update') return awaiting;
  if (awaiting) return awaiting.what === 'update' && returnsToWhatRuns(job, target) ? undefined : awaiting;
  const sinceMs = needs.context.nowMs;
  if (after.every((one) => stateFor(one, standingOf(needs, one.job), sinceMs) === 'met')) return undefined;
  if (rollsOut) return { what: goal === 'run' && hasBegun(needs, job) ? 'update' : 'start', sinceMs };
  const hasNewParent = after.some((one) => !job.policy.after.some((old) => old.job === one.job));
  return hasNewParent && !hasBegun(needs, job) ? { what: 'start', sinceMs } : undefined;
}

function hasBegun({ tasks }: WorkloadNeeds, job: Job): boolean {
  const { outcomes, record } = job;
  return tasks.of(job).presentCount + outcomes.succeeded + outcomes.failed > 0 || record.lastFailure !== undefined;
}

function returnsToWhatRuns({ heldBackVersions }: Job, target: Version): boolean {
  return heldBackVersions.every((version) => version.runsLike(target));
}

/** What the job's record says of its wait under its next version. Call before the job changes. */
export function holdUnder(needs: StandingNeeds, job: Job, target: Version, rollsOut: boolean): Partial<JobRecord> {
  const awaiting = awaitingUnder(needs, job, target, rollsOut);
  const begins = awaiting?.what === 'update' && !job.record.awaiting;
  if (awaiting?.what !== 'update' || !rollsOut) return { awaiting };
  return { awaiting, heldBack: begins ? everyInstance(job) : job.record.heldBack };
}

/** Even an instance that does not serve keeps its version, since it could have no task of the new one. */
function everyInstance({ record: { heldBack = [], instanceNumbers, version } }: Job): HeldBack[] {
  const listed = mergeRanges(heldBack.flatMap(({ instances }) => instances));
  return [...heldBack, { version, instances: subtractRanges(instanceNumbers, listed) }];
}

export function release(needs: WorkloadNeeds & { readonly sweeps: Sweeps }, job: Job): void {
  const { context, jobs, tasks, placement, backoffs, replacements, sweeps } = needs;
  const { awaiting, rollout } = job.record;
  jobs.update(job, { awaiting: undefined });
  // The time before the release counts neither as a wait for room nor against a deadline. A new execution whose
  // parents are ready is released at once, and keeps the time that its instances have waited for room.
  if (awaiting?.sinceMs !== context.nowMs) placement.work.restartWaits(job);
  if (job.kind === 'batch') return;
  replacements.of(job).furthest = undefined;
  if (awaiting?.what !== 'update' || !rollout) return;
  const ofJob = tasks.of(job);
  jobs.save(job, {
    rollout: { ...rollout, startedAtMs: context.nowMs, baseline: ofJob.counts.ready, failures: 0 },
    heldBack: heldBackAfterWait(ofJob, replacements.of(job)),
  });
  backoffs.forgetAll(job);
  sweeps.rederive(job);
}
