// Decides for one instance, from its tasks alone, what should be killed and whether it needs a task.
import { rangesContain } from '@paceline/core';
import type { Instance, Phase } from '../model/job.js';
import type { Task } from '../model/task.js';
import type { Template } from '../model/template.js';
import { Lane } from '../placement/lane.js';
import type { StopCause } from '../records.js';
import type { State } from '../state.js';
import { retally } from '../tasks/bookkeeping.js';
import { stopTask } from '../tasks/stopping.js';

/** A task that has been unhealthy for less than this may well recover. */
const FLAP_MS = 30_000;

/** Call after anything that may matter to the instance. Calling it again changes nothing. */
export function reviewInstance(state: State, instance: Instance): void {
  const { job, number } = instance;
  // A timer can outlive its instance.
  if (job.instances.get(number) !== instance) return;
  const isOpen = job.isOpen(number);
  const isWanted = isOpen && job.record.goal === 'run';
  if (!state.isHeld) {
    if (!isWanted || state.isFleetStopping) stopAll(state, instance);
    else if (instance.tasks.length > 1) stopSurplus(state, instance);
  }
  if (job.isService) updateSurge(instance);

  let presentCount = 0;
  for (const task of instance.tasks) {
    retally(state, task);
    if (!task.status.givenUp) presentCount++;
  }
  const hasRoom = presentCount < (instance.isSurging ? 2 : 1);
  setPending(instance, isWanted && hasRoom && state.nowMs >= instance.notBeforeMs);
  recount(instance, isOpen);
  if (job.isService) fileForMoves(state, instance, isWanted);
  const hasBackoff = instance.failuresInARow > 0 || state.nowMs < instance.notBeforeMs;
  if (instance.tasks.length === 0 && !(isWanted && hasBackoff)) job.instances.delete(number);
  state.touch(job);
}

function stopAll(state: State, { job, number, tasks }: Instance): void {
  for (const task of tasks) {
    let cause: StopCause = 'surplus';
    if (job.record.goal !== 'run') cause = 'job-stopped';
    else if (!rangesContain(job.record.instanceNumbers, number)) cause = 'scaled-down';
    else if (state.isFleetStopping) cause = 'fleet-stopped';
    stopTask(state, task, cause);
  }
}

/** Keeps the best current task and, until that one is available, the best outdated task that serves. */
function stopSurplus(state: State, instance: Instance): void {
  const kept = instance.tasks.filter((task) => task.isKept).sort(byWorth);
  const current = kept.find((task) => !task.isOutdated);
  const outdated = kept.find((task) => task.isOutdated);
  const isOutdatedNeeded =
    !current || (!!outdated && state.nowMs < sparedUntilMs(outdated) && !isAvailable(state, current));
  for (const task of kept) {
    if (task === current || (task === outdated && isOutdatedNeeded)) continue;
    stopTask(state, task, task.isOutdated ? 'replaced' : 'surplus');
  }
  // From here on, the address of a task that was given up must not be published again.
  if (!instance.job.isService || !kept.some((task) => task.isReady)) return;
  for (const task of instance.tasks) if (task.status.givenUp) stopTask(state, task, 'surplus');
}

/** Until when an outdated task is worth keeping while its replacement starts. */
function sparedUntilMs({ isReady, wasReadyAtLastSight, status, seat }: Task): number {
  if (isReady || wasReadyAtLastSight) return Infinity;
  const isUndone = seat?.instance.job.status === 'rolling-back';
  return status.state === 'running' && status.health === 'unhealthy' && !isUndone
    ? status.sinceMs + FLAP_MS
    : -Infinity;
}

function byWorth(a: Task, b: Task): number {
  const worth = (task: Task): number => (task.isReady ? 2 : Number(task.fate === 'live'));
  return worth(b) - worth(a) || a.run - b.run;
}

function availableAtMs(task: Task): number {
  if (!task.isReady) return Infinity;
  return task.isOutdated ? 0 : task.status.sinceMs + (task.seat?.instance.job.policy.update.minReadyMs ?? 0);
}

function isAvailable(state: State, task: Task): boolean {
  return state.nowMs >= availableAtMs(task);
}

function updateSurge(instance: Instance): void {
  const kept = instance.tasks.filter((task) => task.isKept);
  instance.isSurging = kept.some((task) => task.isOutdated) && (instance.isSurging || kept.length > 1);
}

function setPending(instance: Instance, isPending: boolean): void {
  const { job, number, pendingAs } = instance;
  const template = isPending ? nextTemplateOf(instance) : undefined;
  if (template === pendingAs) return;
  instance.pendingAs = template;
  if (pendingAs) job.lanes.get(pendingAs)?.pending.delete(number);
  if (!template) return;
  const lane = job.lanes.get(template) ?? new Lane(job, template);
  job.lanes.set(template, lane);
  lane.pending.add(number);
}

function nextTemplateOf({ job, number, tasks, isSurging }: Instance): Template {
  const template = job.target.templateFor(number);
  if (!isSurging || !job.policy.update.surgesApart) return template;
  const writes = [template, ...tasks.map(({ seat }) => seat?.template)].some((one) => one?.writtenPaths.length);
  return writes ? job.target.surgingApart(template) : template;
}

const PHASE_RANK: Readonly<Record<Phase, number>> = { running: 4, starting: 3, stopping: 2, unreachable: 1 };

function phaseOf({ fate, status }: Task): Phase | undefined {
  if (status.givenUp) return undefined;
  if (fate === 'in-doubt') return 'unreachable';
  if (status.stop || status.state === 'killing') return 'stopping';
  return status.state === 'running' ? 'running' : 'starting';
}

/** An instance counts as its most advanced task. */
function recount(instance: Instance, isOpen: boolean): void {
  const { counts } = instance.job;
  let phase: Phase | undefined;
  let isReady = false;
  let isHealthy = false;
  if (isOpen) {
    for (const task of instance.tasks) {
      const own = phaseOf(task);
      if (own && (!phase || PHASE_RANK[own] > PHASE_RANK[phase])) phase = own;
      if (own !== 'running') continue;
      isReady ||= task.isReady;
      isHealthy ||= task.status.health === 'healthy';
    }
  }
  if (phase !== instance.phase) {
    if (instance.phase) counts[instance.phase]--;
    if (phase) counts[phase]++;
  }
  counts.ready += Number(isReady) - Number(instance.isReady);
  counts.healthy += Number(isHealthy) - Number(instance.isHealthy);
  instance.phase = phase;
  instance.isReady = isReady;
  instance.isHealthy = isHealthy;
}

function fileForMoves(state: State, instance: Instance, isWanted: boolean): void {
  const { moves } = instance.job;
  const file = (set: Set<Instance>, isMember: boolean): void => {
    if (isMember) set.add(instance);
    else set.delete(instance);
  };
  const live = instance.tasks.filter((task) => task.fate === 'live');
  const outdated = live.find((task) => task.isKept && task.isOutdated);
  const sparedUntil = outdated ? sparedUntilMs(outdated) : Infinity;
  const isWaiting = !instance.isSurging && outdated !== undefined;
  file(moves.waiting, isWaiting && state.nowMs < sparedUntil);
  file(moves.waitingUnready, isWaiting && state.nowMs >= sparedUntil);
  file(moves.surging, instance.isSurging || live.length > 1);
  file(
    moves.ofOldVersion,
    live.some((task) => task.isOfOldVersion),
  );
  file(moves.backingOff, isWanted && state.nowMs < instance.notBeforeMs);

  const timesMs = isWanted ? live.map(availableAtMs) : [];
  const isAvailable = timesMs.some((atMs) => atMs <= state.nowMs);
  moves.available += Number(isAvailable) - Number(instance.isAvailable);
  instance.isAvailable = isAvailable;
  const reviewAtMs = Math.min(...[...timesMs, sparedUntil].filter((atMs) => atMs > state.nowMs));
  if (reviewAtMs !== Infinity && reviewAtMs !== instance.reviewAtMs) {
    state.timers.add(reviewAtMs, () => reviewInstance(state, instance));
  }
  instance.reviewAtMs = reviewAtMs;
}
