// Moves a service's instances to new tasks, for an update or off a draining host, within its limits.
import type { Job } from '../jobs/job.js';
import { hadRoomAtLastSight } from '../placement/room.js';
import { required } from '../records/assert.js';
import type { Instance } from '../tasks/instance.js';
import { countUnavailable, countUnplaceable, countUnsettled, firstUnplacedSurge } from './availability.js';
import { reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';

/** A surge that has found no room in this time, with offers revived, is taken to have none. */
const ROOM_PATIENCE_MS = 5000;
/** Where an agent had room at last sight, its offer may only be late. */
const OFFER_PATIENCE_MS = 60_000;
/** Looking for room visits every agent. */
const ROOM_CHECK_GAP_MS = 1000;

export function advanceReplacements(needs: WorkloadNeeds, job: Job): void {
  const { context, controls, jobs, tasks, replacements } = needs;
  const { record } = job;
  // Taking a task away is safe only while another can be launched, and a failed update would launch a broken one.
  const mayLaunch = controls.subscription && record.goal === 'run' && controls.mayLaunch(record);
  if (!mayLaunch || job.isSweeping || record.rollout?.state === 'failed') return;

  const { waitingUnready, waiting, surging, firstToMove } = replacements.of(job);
  const { maxSurge, maxUnavailable } = job.policy.update;
  for (;;) {
    const number = waitingUnready.lowest ?? waiting.nextFrom(firstToMove);
    const isServing = waitingUnready.size === 0;
    // New tasks that are unwell hold an update up, or it would go on to replace every good one.
    const unwell = record.rollout?.state === 'rolling' ? countUnsettled(needs, job) : 0;
    const surges = isServing && surging.size < Math.min(maxSurge, maxSurge + maxUnavailable - unwell);
    if (number === undefined || (isServing && !surges && countUnavailable(needs, job) >= maxUnavailable)) break;
    if (replacements.budget-- <= 0) {
      jobs.markDirtyAt(job, context.nowMs);
      return;
    }
    const instance = required(tasks.of(job).instances.get(number), 'an instance');
    if (surges) reconcileInstance(needs, instance, true);
    else replaceInPlace(needs, instance);
  }
  makeRoom(needs, job);
}

function replaceInPlace(needs: WorkloadNeeds, instance: Instance): void {
  for (const task of instance.tasks) if (task.isOutdatedIn(instance.job)) needs.tasks.stop(task, 'replaced');
  reconcileInstance(needs, instance);
}

/** Stops one old task first where its replacement has nowhere else to go, provided that this makes room for it. */
function makeRoom(needs: WorkloadNeeds, job: Job): void {
  const { context, controls, jobs, tasks, placement, backoffs } = needs;
  const sets = needs.replacements.of(job);
  const { maxSurge, maxUnavailable, inPlaceWhenFull, inPlaceWhenApart } = job.policy.update;
  const number = maxSurge > 0 ? firstUnplacedSurge(needs, job) : sets.waiting.nextFrom(sets.firstToMove);
  const instance = number === undefined ? undefined : tasks.of(job).instances.get(number);
  const old = instance?.tasks.find((task) => task.isKept);
  if (!instance || !old) return;
  const group = placement.work.groupOf(job, instance.number);
  const mayStopOne = group?.template.surgesApart ? inPlaceWhenApart : inPlaceWhenFull;
  if (countUnavailable(needs, job) - countUnplaceable(needs, job) >= Math.max(maxUnavailable, Number(mayStopOne)))
    return;

  const inPlace = {
    job,
    template: job.target.templateFor(instance.number),
    constraints: placement.work.constraintsOf(job),
  };
  const notBeforeMs = backoffs.of(job).get(instance.number)?.notBeforeMs ?? 0;
  const sinceMs = Math.max(instance.surgingSinceMs ?? 0, notBeforeMs, controls.launchingSinceMs);
  const state = (group ?? placement.work.groupsOf(job).find(({ template }) => template === inPlace.template))?.state;
  const isParked = state === 'parked' && old.agent.info.isCapacityKnown;
  const atMs = Math.max(sets.roomCheckAtMs, isParked ? 0 : sinceMs + ROOM_PATIENCE_MS);
  if (context.nowMs >= atMs) {
    sets.roomCheckAtMs = context.nowMs + ROOM_CHECK_GAP_MS;
    const isOfferLate = context.nowMs < sinceMs + OFFER_PATIENCE_MS && hadRoomAtLastSight(group ?? inPlace, placement);
    if (!isOfferLate && hadRoomAtLastSight({ ...inPlace, without: old }, placement)) replaceInPlace(needs, instance);
    else if (!isOfferLate && old.agent.isDraining && job.record.rollout?.state === 'rolling') giveWay(needs, instance);
  }
  jobs.markDirtyAt(job, Math.max(atMs, sets.roomCheckAtMs));
}

/** Goes to the back of the line, so that one instance that cannot move does not hold up the rest. */
function giveWay(needs: WorkloadNeeds, instance: Instance): void {
  const sets = needs.replacements.of(instance.job);
  if (sets.waiting.size === 0) return;
  sets.firstToMove = instance.number + 1;
  reconcileInstance(needs, instance, false);
}
