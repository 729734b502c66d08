// Moves a service's instances to new tasks, for an update or off a draining host, within its limits.
import type { Instance, Job } from '../model/job.js';
import { hasRoomFor, wouldMakeRoom } from '../placement/room.js';
import type { State } from '../state.js';
import { stopTask } from '../tasks/stopping.js';
import { reviewInstance } from './instances.js';

/** A surge that has found no room in this time, with offers revived, is taken to have none. */
const ROOM_PATIENCE_MS = 5000;
/** Where an agent had room at last sight, its offer may only be late. */
const OFFER_PATIENCE_MS = 60_000;
/** Looking for room visits every agent. */
const ROOM_CHECK_GAP_MS = 1000;

export function advanceMoves(state: State, job: Job): void {
  const { moves, record } = job;
  // Taking a task away is safe only while another can be launched, and a failed update would launch a broken one.
  if (!state.subscription || record.goal !== 'run' || !state.mayLaunch(job) || record.rollout?.state === 'failed')
    return;

  const { maxSurge, maxUnavailable } = job.policy.update;
  for (const instance of moves.waitingUnready) replaceInPlace(state, instance);
  for (const instance of moves.waiting) {
    // New tasks that are unwell hold an update up, or it would go on to replace every good one.
    const unwell = record.rollout?.state === 'rolling' ? countUnsettled(job) : 0;
    if (moves.surging.size < Math.min(maxSurge, maxSurge + maxUnavailable - unwell)) surge(state, instance);
    else if (countUnavailable(job) < maxUnavailable) replaceInPlace(state, instance);
    else break;
  }
  makeRoom(state, job);
}

export function countUnavailable({ moves, spec }: Job): number {
  return spec.instances - moves.available;
}

/** Instances whose task is on its way up or down, unhealthy, or backing off. */
export function countUnsettled({ counts, moves }: Job): number {
  return counts.starting + counts.running + counts.stopping - moves.available + moves.backingOff.size;
}

/** Instances without a task that no agent could take, such as the fourth of a UNIQUE job on three hosts. */
export function countHopeless({ lanes, moves }: Job): number {
  const parked = [...lanes.values()].filter((lane) => lane.state === 'parked');
  const surges = [...moves.surging].filter(({ pendingAs }) => parked.some(({ template }) => template === pendingAs));
  return parked.reduce((sum, lane) => sum + lane.pending.size, 0) - surges.length;
}

function surge(state: State, instance: Instance): void {
  instance.isSurging = true;
  instance.surgingSinceMs = state.nowMs;
  reviewInstance(state, instance);
}

function replaceInPlace(state: State, instance: Instance): void {
  for (const task of instance.tasks) if (task.isOutdated) stopTask(state, task, 'replaced');
  reviewInstance(state, instance);
}

/** Stops one old task first where its replacement has nowhere else to go, provided that this makes room for it. */
function makeRoom(state: State, job: Job): void {
  const { moves, policy } = job;
  const { maxSurge, maxUnavailable, inPlaceWhenFull, inPlaceWhenApart } = policy.update;
  const instance = firstOf(
    maxSurge > 0 ? moves.surging : moves.waiting,
    ({ pendingAs }) => pendingAs !== undefined || maxSurge === 0,
  );
  const old = instance?.tasks.find((task) => task.isKept);
  if (!instance || !old) return;
  const mayStopOne = instance.pendingAs?.surgesApart ? inPlaceWhenApart : inPlaceWhenFull;
  if (countUnavailable(job) - countHopeless(job) >= Math.max(maxUnavailable, Number(mayStopOne))) return;

  const template = job.target.templateFor(instance.number);
  const surgeTemplate = instance.pendingAs ?? template;
  const sinceMs = Math.max(instance.surgingSinceMs, instance.notBeforeMs, state.launchingSinceMs);
  const isParked = job.lanes.get(surgeTemplate)?.state === 'parked' && old.node.agent.isCapacityKnown;
  const atMs = Math.max(moves.roomCheckAtMs, isParked ? 0 : sinceMs + ROOM_PATIENCE_MS);
  if (state.nowMs >= atMs) {
    moves.roomCheckAtMs = state.nowMs + ROOM_CHECK_GAP_MS;
    const isOfferLate = state.nowMs < sinceMs + OFFER_PATIENCE_MS && hasRoomFor(state, job, surgeTemplate);
    if (!isOfferLate && wouldMakeRoom(state, old, template)) replaceInPlace(state, instance);
    else if (!isOfferLate && old.node.isDraining && job.record.rollout?.state === 'rolling') giveWay(state, instance);
  }
  state.touchAt(job, Math.max(atMs, moves.roomCheckAtMs));
}

/** Goes to the back of the line, so that one instance that cannot move does not hold up the rest. */
function giveWay(state: State, instance: Instance): void {
  if (instance.job.moves.waiting.size === 0) return;
  instance.job.moves.waiting.delete(instance);
  instance.isSurging = false;
  reviewInstance(state, instance);
}

function firstOf(instances: Iterable<Instance>, isWanted: (instance: Instance) => boolean): Instance | undefined {
  for (const instance of instances) if (isWanted(instance)) return instance;
  return undefined;
}
