import type { Claim } from '@paceline/core';
import type { BuildBatch, BuiltBatch, BuiltLaunch, LaunchRequest } from '@paceline/taskbuilder';
import { reviewInstance } from '../jobs/instances.js';
import { launchedStatus, NO_PORTS, type Task } from '../model/task.js';
import type { Template } from '../model/template.js';
import { declineOffers } from '../offers.js';
import type { Placements } from '../placement/placer.js';
import { isScraps } from '../placement/supply.js';
import type { State } from '../state.js';
import { dropTask, markStored, setStatus } from './bookkeeping.js';
import { recordFailure } from './outcomes.js';
import { scheduleKill } from './stopping.js';

/** Enough to be worth a trip to a worker, and few enough that the first ACCEPT does not wait long for the last. */
const TASKS_PER_BATCH = 512;
/** Other leftovers of a launch come straight back, since more work may fit them. */
const REFUSE_SCRAPS_SECONDS = 5;
/** A launch that has caused no update in this time may have been dropped. */
export const SILENT_LAUNCH_MS = 10_000;

/**
 *     building ─▶ storing ─▶ sent ─▶ answered ─▶ over, at the first update
 *         └──────────┴─▶ over: called off      └─▶ over: declined and reconciled, if it failed or stays silent
 */
export interface Launch {
  readonly claim: Claim;
  readonly refuseSeconds: number;
  tasks: readonly Task[];
  phase: 'building' | 'storing' | 'sent' | 'answered' | 'over';
  answeredAtMs: number;
}

/** Work for a builder. Hand its result, or its failure, back to the planner. */
export interface Build {
  readonly batch: BuildBatch;
  readonly taskCount: number;
  readonly launches: readonly Launch[];
}

export function startLaunches(state: State, placements: Placements): Build[] {
  const builds: Build[] = [];
  let launches: Launch[] = [];
  let taskCount = 0;
  const finishBuild = (): void => {
    if (launches.length > 0) builds.push({ batch: batchOf(state, launches), taskCount, launches });
    [launches, taskCount] = [[], 0];
  };
  for (const [opening, tasks] of placements) {
    const claim = state.cluster.offers.claim(opening.node.agent.id, opening.role);
    const refuseSeconds = isScraps(opening) ? REFUSE_SCRAPS_SECONDS : 0;
    const launch: Launch = { claim, refuseSeconds, tasks, phase: 'building', answeredAtMs: Infinity };
    for (const task of tasks) task.launch = launch;
    state.launches.set(claim, launch);
    launches.push(launch);
    taskCount += tasks.length;
    if (taskCount >= TASKS_PER_BATCH) finishBuild();
  }
  finishBuild();
  return builds;
}

function batchOf(state: State, launches: readonly Launch[]): BuildBatch {
  const indexes = new Map<Template, number>();
  const requests = launches.map(({ claim, refuseSeconds, tasks }): LaunchRequest => {
    const groups: { spec: number; instances: number[]; firstRun: number }[] = [];
    for (const { seat, instance, run } of tasks) {
      const template = seat?.template as Template;
      const spec = indexes.get(template) ?? indexes.size;
      if (spec === indexes.size) indexes.set(template, spec);
      const group = groups.at(-1);
      if (group?.spec === spec && group.firstRun + group.instances.length === run) group.instances.push(instance);
      else groups.push({ spec, instances: [instance], firstRun: run });
    }
    const agentPorts = state.cluster.agents.get(claim.agentId)?.ports ?? [];
    return { offers: claim.offers.map(({ bytes }) => bytes), agentPorts, refuseSeconds, groups };
  });
  return {
    frameworkId: state.scheduler.frameworkId ?? '',
    naming: state.settings.naming,
    reservationLabels: state.settings.reservationLabels,
    specs: [...indexes.keys()].map(({ request }) => request),
    launches: requests,
  };
}

/** Without a result, the builder died: the offers and instances are free again, and nobody is charged. */
export function finishBuild(state: State, { launches }: Build, result: BuiltBatch | undefined): void {
  const stored: Task[] = [];
  const status = launchedStatus(launches[0]?.tasks[0]?.launchedAtMs ?? state.nowMs);
  launches.forEach((launch, at) => {
    if (launch.phase !== 'building') return;
    const built = result?.launches[at];
    if (result && built && isStillWanted(state, launch)) takeBuiltTasks(state, launch, built);
    else launch.phase = 'over';
    if (!result || !built || launch.phase === 'over' || launch.tasks.length === 0) {
      callOff(state, launch, 'Its task could not be built');
      return;
    }
    launch.phase = 'storing';
    for (const task of launch.tasks) {
      markStored(state, task);
      stored.push(task);
    }
    state.runs.noteLaunched(launch.tasks.at(-1)?.run ?? 0);
    queueAccept(state, launch, result.bytes.subarray(built.start, built.end));
  });
  state.outbox.launchedTasks += stored.length;
  if (stored.length > 0) state.outbox.writes.push({ type: 'launches', tasks: stored, status });
}

function isStillWanted(state: State, { tasks }: Launch): boolean {
  return tasks.every(({ seat, status }) => seat && !status.stop && state.mayLaunch(seat.instance.job));
}

/** Gives the tasks their ports, and leaves in the launch only those that were built. */
function takeBuiltTasks(state: State, launch: Launch, { ports, failures }: BuiltLaunch): void {
  for (const { task: index, message } of failures) {
    const task = launch.tasks[index] as Task;
    const instance = task.seat?.instance;
    setStatus(state, task, { ...task.status, state: 'failed', message, ended: true }, 'ended');
    state.warn('build-failed', `Task ${task.taskId} could not be built: ${message}`);
    recordFailure(state, task);
    dropTask(state, task);
    if (instance) reviewInstance(state, instance);
  }
  if (failures.length > 0) launch.tasks = launch.tasks.filter((task) => task.fate !== 'ended');
  let at = 0;
  for (const task of launch.tasks) {
    const count = task.seat?.template.outline.ports?.length ?? 0;
    task.ports = count === 0 ? NO_PORTS : ports.slice(at, (at += count));
  }
}

function queueAccept(state: State, launch: Launch, bytes: Uint8Array): void {
  const offeredAtMs = Math.max(...launch.claim.offers.map((offer) => offer.receivedAtMs));
  state.outbox.calls.push({
    message: { type: 'encoded', bytes },
    launch: { taskCount: launch.tasks.length, offeredAtMs },
    mayLeave() {
      if (launch.phase !== 'storing') return false;
      const mayLeave = isStillWanted(state, launch) && state.cluster.offers.spend(launch.claim);
      if (mayLeave) launch.phase = 'sent';
      else callOff(state, launch, 'Its launch was called off');
      return mayLeave;
    },
    onEnd(wasAnswered) {
      if (launch.phase !== 'sent') return;
      if (!wasAnswered) {
        verifyLaunch(state, launch);
        return;
      }
      launch.phase = 'answered';
      launch.answeredAtMs = state.nowMs;
      for (const task of launch.tasks) scheduleKill(state, task);
    },
  });
}

/** Ends a launch whose ACCEPT has not left. Its instances are pending again, with no retry spent. */
export function callOff(state: State, launch: Launch, message: string): void {
  launch.phase = 'over';
  state.launches.delete(launch.claim);
  state.cluster.offers.release(launch.claim);
  for (const task of launch.tasks) {
    if (task.fate === 'ended') continue;
    const instance = task.seat?.instance;
    setStatus(state, task, { ...task.status, state: 'lost', message, sinceMs: state.nowMs, ended: true }, 'ended');
    dropTask(state, task);
    if (instance) reviewInstance(state, instance);
  }
}

/** The ACCEPT has landed, or never will: from here its tasks may be killed and reconciled. */
export function settleLaunch(state: State, launch: Launch): void {
  if (launch.phase !== 'sent' && launch.phase !== 'answered') return;
  launch.phase = 'over';
  state.launches.delete(launch.claim);
  for (const task of launch.tasks) {
    task.launch = undefined;
    scheduleKill(state, task);
  }
}

/** Finds out what became of an ACCEPT. Once its offers are declined it cannot land, so the master's answer is final. */
export function verifyLaunch(state: State, launch: Launch): void {
  launch.answeredAtMs = Infinity;
  const offerIds = launch.claim.offers.map(({ id }) => id);
  declineOffers(state, offerIds, 0, () => {
    if (launch.phase === 'over') return;
    settleLaunch(state, launch);
    for (const task of launch.tasks) if (task.fate !== 'ended') state.reconciler.ask(task, state.nowMs);
  });
}
