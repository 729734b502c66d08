// Stops an old task before its replacement starts: where the job's limits allow it, or where there is no other room.
import type { Agent } from '../cluster/agent.js';
import type { Job } from '../jobs/job.js';
import { mayAvoidInPlace } from '../placement/failures/alternatives.js';
import { needsProbe } from '../placement/failures/avoidance.js';
import { countWithinCaps, couldTake } from '../placement/fit.js';
import { hasRoomByCount } from '../placement/free-room.js';
import { hadRoomOn } from '../placement/last-offers.js';
import type { PendingGroup } from '../placement/pending-group.js';
import type { Ask } from '../placement/stages.js';
import type { Instance } from '../tasks/instance.js';
import { countBeyondLimit, countUnavailable, countUnplaceable, firstUnplacedSurge } from './availability.js';
import { withoutInstance } from './held-back.js';
import { reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';
import { causeOfLeaving } from './service.js';

/** A surge that has found no room in this time, with offers revived, is taken to have none. */
const ROOM_PATIENCE_MS = 5000;
/** Where an agent had room at last sight, its offer may only be late. */
const OFFER_PATIENCE_MS = 60_000;
/** Looking for room visits every agent. */
const ROOM_CHECK_GAP_MS = 1000;

export function replaceInPlace(needs: WorkloadNeeds, instance: Instance): void {
  const { job, number } = instance;
  const moves = job.isDueToMove(number);
  // A task in doubt that returns after its instance has moved is replaced in its turn, and serves until then.
  const outdated = instance.tasks.filter((task) => task.isOutdatedIn(job) && (task.fate === 'live' || !moves));
  for (const task of outdated) needs.tasks.stop(task, causeOfLeaving(job, task));
  if (moves) needs.jobs.save(job, { heldBack: withoutInstance(job, number) });
  reconcileInstance(needs, instance);
}

/** The instance whose old task may be in the way of a new one, and the group in which that one waits. */
function findInTheWay(needs: WorkloadNeeds, job: Job): { number: number; group: PendingGroup | undefined } | undefined {
  const { tasks, placement, replacements } = needs;
  const { nextToMove, standIns, ofOldVersion } = replacements.of(job);
  const number = job.policy.update.maxSurge > 0 ? firstUnplacedSurge(needs, job) : nextToMove;
  if (number !== undefined) return { number, group: placement.work.groupOf(job, number) };
  if (standIns.size === 0 || job.record.rollout?.state !== 'rolling' || tasks.of(job).stoppingCount > 0)
    return undefined;
  // A stand-in may hold the only room that there is for the instance that it stands in for.
  const group = placement.work.groupsOf(job).find(({ pending }) => pending.size > 0);
  if (group) for (const standIn of standIns) if (ofOldVersion.has(standIn)) return { number: standIn, group };
  return undefined;
}

/** Stops one old task first where its replacement has nowhere else to go, provided that this makes room for it. */
export function makeRoom(needs: WorkloadNeeds, job: Job): void {
  const { context, controls, jobs, tasks, placement, backoffs } = needs;
  const sets = needs.replacements.of(job);
  const { maxUnavailable, inPlaceWhenFull, inPlaceWhenApart } = job.policy.update;
  const { number, group } = findInTheWay(needs, job) ?? {};
  const instance = number === undefined ? undefined : tasks.of(job).instances.get(number);
  if (!instance) return;
  const old = instance.tasks.find((task) => task.isKept && task.isOutdatedIn(job));
  if (!old) {
    // It has lost the task of its own version, and no agent could take another.
    if (group?.state === 'parked' && job.isDueToMove(instance.number)) replaceInPlace(needs, instance);
    return;
  }
  const mayStopOne = group?.template.surgesApart ? inPlaceWhenApart : inPlaceWhenFull;
  const excused = Math.max(countUnplaceable(needs, job), countBeyondLimit(needs, job), sets.standIns.size);
  if (countUnavailable(needs, job) - excused >= Math.max(maxUnavailable, Number(mayStopOne))) return;

  const next = job.isOpen(instance.number) ? instance.number : (group?.pending.lowest ?? 0);
  const template = job.isDueToMove(next) ? job.target.templateFor(next) : job.templateFor(next);
  const inPlace = { job, template, constraints: placement.work.constraintsOf(job).of(template) };
  const notBeforeMs = backoffs.of(job).get(instance.number)?.notBeforeMs ?? 0;
  const sinceMs = Math.max(
    instance.surgingSinceMs ?? group?.waitingSinceMs ?? 0,
    notBeforeMs,
    controls.launchingSinceMs,
  );
  const state = (group ?? placement.work.groupsOf(job).find((other) => other.template === template))?.state;
  const isParked = state === 'parked' && old.agent.info.isCapacityKnown;
  const atMs = Math.max(sets.roomCheckAtMs, isParked ? 0 : sinceMs + ROOM_PATIENCE_MS);
  if (context.nowMs >= atMs) {
    sets.roomCheckAtMs = context.nowMs + ROOM_CHECK_GAP_MS;
    const isOfferLate = context.nowMs < sinceMs + OFFER_PATIENCE_MS && hadRoomAnywhere(needs, group ?? inPlace, group);
    if (!isOfferLate && hadRoomAnywhere(needs, { ...inPlace, without: old }, group)) replaceInPlace(needs, instance);
    else if (!isOfferLate && old.agent.isDraining && job.record.rollout?.state === 'rolling') giveWay(needs, instance);
  }
  jobs.markDirtyAt(job, Math.max(atMs, sets.roomCheckAtMs));
}

/** Room where the group's launches fail does not count, and neither does room that a limit forbids. */
function hadRoomAnywhere({ placement }: WorkloadNeeds, ask: Ask, group: PendingGroup | undefined): boolean {
  if (countWithinCaps(ask, placement) === 0) return false;
  const avoiding = mayAvoidInPlace(ask.job) ? group : undefined;
  // Work at a limit asks for no offers, so the last ones may be old.
  const goesByCount = group !== undefined && countWithinCaps(group, placement) === 0;
  const hadRoom = (agent: Agent): boolean =>
    hadRoomOn(ask, agent, placement) ||
    (goesByCount && couldTake(ask, agent, placement) && hasRoomByCount(ask.template, agent, placement));
  for (const agent of placement.cluster.agents.values())
    if (hadRoom(agent) && !(avoiding && needsProbe(avoiding, agent))) return true;
  return false;
}

/** Goes to the back of the line, so that one instance that cannot move does not hold up the rest. */
function giveWay(needs: WorkloadNeeds, instance: Instance): void {
  const sets = needs.replacements.of(instance.job);
  if (sets.waiting.size === 0) return;
  sets.firstToMove = instance.number + 1;
  sets.gaveWay.add(instance.number);
  reconcileInstance(needs, instance, false);
}
