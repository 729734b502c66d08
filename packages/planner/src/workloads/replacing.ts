// Moves a service's instances to new tasks, for an update, a restart or a drain, within its limits.
import type { Job } from '../jobs/job.js';
import { countOnTrial, countUnavailable, countUnsettled } from './availability.js';
import { countUnwellCanaries } from './canaries.js';
import { makeRoom, replaceInPlace } from './in-place.js';
import { reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';

/** Taking a task away is safe only while another can be launched. */
export function mayReplace({ controls }: WorkloadNeeds, { record, isSweeping }: Job): boolean {
  return !!controls.subscription && record.goal === 'run' && controls.mayLaunch(record) && !isSweeping;
}

export function advanceReplacements(needs: WorkloadNeeds, job: Job): void {
  const { tasks, backoffs, replacements } = needs;
  if (!mayReplace(needs, job)) return;

  surgeForRestart(needs, job);
  const sets = replacements.of(job);
  const { waitingUnready, waitingDown, surging } = sets;
  const { maxSurge, maxUnavailable } = job.policy.update;
  for (;;) {
    // Moving an instance that is down costs nothing now, but a bad version would keep it down, so these take turns too.
    const mayMoveDown = waitingDown.size > 0 && countOnTrial(needs, job) < maxSurge + maxUnavailable;
    const unready = waitingUnready.lowest ?? (mayMoveDown ? waitingDown.lowest : undefined);
    const number = unready ?? sets.nextToMove;
    const isServing = unready === undefined;
    const unwell = number === undefined ? 0 : countUnwell(needs, job);
    const surges = isServing && surging.size < Math.min(maxSurge, maxSurge + maxUnavailable - unwell);
    if (number === undefined || (isServing && !surges && countUnavailable(needs, job) >= maxUnavailable)) break;
    if (!replacements.spend(job)) return;
    if (waitingDown.has(number)) backoffs.forget(job, number);
    const instance = tasks.ensureInstance(job, number);
    if (surges) reconcileInstance(needs, instance, true);
    else replaceInPlace(needs, instance);
  }
  makeRoom(needs, job);
}

/** New tasks that are unwell hold an update up, or it would go on to replace every good one. */
function countUnwell(needs: WorkloadNeeds, job: Job): number {
  if (job.record.rollout?.state !== 'rolling') return 0;
  return job.canary ? countUnwellCanaries(needs, job) : countUnsettled(needs, job);
}

/** One restart at a time need not wait for its turn, which an update or a drain that is stuck would never give it. */
function surgeForRestart(needs: WorkloadNeeds, job: Job): void {
  const { restartsBelowRun } = job.record;
  if (!restartsBelowRun || job.policy.update.maxSurge === 0) return;
  const { waiting, surging } = needs.replacements.of(job);
  const numbers = Object.keys(restartsBelowRun).map(Number);
  const next = numbers.some((number) => surging.has(number))
    ? undefined
    : numbers.find((number) => waiting.has(number));
  if (next !== undefined) reconcileInstance(needs, needs.tasks.ensureInstance(job, next), true);
}
