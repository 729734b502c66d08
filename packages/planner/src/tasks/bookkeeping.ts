// Keeps every count that depends on a task in step with it, so that nothing is ever counted from scratch.
import type { Fate } from '@paceline/core';
import type { Job } from '../model/job.js';
import type { Seat, Task } from '../model/task.js';
import { addUsage } from '../model/usage.js';
import { Tally } from '../placement/constraints.js';
import type { TaskStatus } from '../records.js';
import type { State } from '../state.js';

const PLACEMENT_TALLIES = Tally.present | Tally.staying | Tally.current;

export function admitTask(state: State, task: Task, seat: Seat | undefined): void {
  const { node } = task;
  if (node.taskCount++ === 0) state.cluster.agents.retain(task.agentId, task.hostname);
  task.seat = seat;
  if (seat) {
    // A literal makes an array of exactly one element; push would make room for seventeen.
    seat.instance.tasks = seat.instance.tasks.length === 0 ? [task] : [...seat.instance.tasks, task];
    seat.version.taskCount++;
    if (seat.instance.job.isService) node.serviceTasks.add(task);
    if (task.isOfUnknownVersion) seat.instance.job.tasksOfUnknownVersion.add(task);
    countStaticPorts(task, seat, 1);
  }
  retally(state, task);
}

export function markStored(state: State, task: Task): void {
  task.isStored = true;
  state.tasks.set(task.taskId, task);
}

export function setStatus(state: State, task: Task, status: TaskStatus, fate: Fate = task.fate): void {
  task.status = state.outbox.shared(status);
  task.fate = fate;
  if (task.isStored) state.outbox.writeStatusOf(task);
}

/** Takes a task out of its job. It stays in memory, to be killed if it returns. */
export function unseatTask(state: State, task: Task): void {
  const { seat } = task;
  if (!seat) return;
  moveTallies(state, task, 0);
  task.seat = undefined;
  seat.instance.tasks = seat.instance.tasks.filter((other) => other !== task);
  seat.version.taskCount--;
  const { job } = seat.instance;
  if (job.isService) task.node.serviceTasks.delete(task);
  if (task.isOfUnknownVersion) job.tasksOfUnknownVersion.delete(task);
  if (seat.template.writtenPaths.length > 0) refreshLanes(state, job);
  countStaticPorts(task, seat, -1);
  retally(state, task);
}

/** Drops a task that has ended, or was never launched. Review its instance afterwards. */
export function dropTask(state: State, task: Task): void {
  state.doubts.forget(task);
  if (state.tasksInDoubt.size > 0) state.tasksInDoubt.delete(task);
  task.fate = 'ended';
  unseatTask(state, task);
  moveTallies(state, task, 0);
  if (task.isStored) state.tasks.delete(task.taskId);
  if (task.status.stop) state.kills.forget(task.taskId);
  state.reconciler.noteUpdate(task);
  if (--task.node.taskCount > 0) return;
  state.cluster.agents.release(task.agentId);
  if (task.node.inverseOfferId !== undefined) state.cluster.changed.add(task.node);
}

export function retally(state: State, task: Task): void {
  moveTallies(state, task, talliesOf(task));
}

function talliesOf(task: Task): number {
  if (task.fate === 'ended') return 0;
  let tallies = task.fate === 'live' ? Tally.live : 0;
  if (tallies === 0 && task.seat?.instance.job.isService && task.wasReadyAtLastSight) tallies = Tally.lostSight;
  if (!task.seat || task.status.givenUp) return tallies;
  tallies |= Tally.present;
  if (task.status.stop) return tallies | Tally.stopping;
  const { instance } = task.seat;
  if (instance.job.isService && task.isReady) tallies |= Tally.serving;
  if (!task.isOutdated && !(task.tallies & Tally.current)) task.isApart = instance.job.rules.isApart(task.node);
  if (!task.isOutdated) return tallies | Tally.staying | Tally.current;
  return instance.isSurging ? tallies : tallies | Tally.staying;
}

function moveTallies(state: State, task: Task, after: number): void {
  const before = task.tallies;
  const changed = before ^ after;
  if (changed === 0) return;
  task.tallies = after;
  if (changed & Tally.live) countLive(state, task, after & Tally.live ? 1 : -1);
  const job = task.seat?.instance.job;
  if (!job) return;
  if (changed & (Tally.serving | Tally.lostSight)) job.haveEndpointsChanged = true;
  if (changed & Tally.lostSight) job.lostSightOf[after & Tally.lostSight ? 'add' : 'delete'](task);
  if (changed & Tally.stopping) job.stoppingTaskCount += after & Tally.stopping ? 1 : -1;
  if (changed & Tally.present) job.presentTaskCount += after & Tally.present ? 1 : -1;
  if (changed & PLACEMENT_TALLIES) {
    job.rules.recount(task, before & PLACEMENT_TALLIES, after);
    if (job.rules.dependOnTasks) refreshLanes(state, job);
  }
  if (changed & (Tally.live | Tally.present) && task.seat?.template.writtenPaths.length) refreshLanes(state, job);
}

function refreshLanes({ queue }: State, { lanes }: Job): void {
  for (const lane of lanes.values()) queue.refresh(lane);
}

function countLive(state: State, { node, seat }: Task, change: number): void {
  state.liveTaskCount += change;
  node.liveTaskCount += change;
  if (!seat) return;
  const { usage } = seat.template;
  addUsage(node.used, usage, change);
  addUsage(state.cluster.used, usage, change);
  seat.instance.job.share += change * Math.max(1, usage.cpusMilli);
}

function countStaticPorts({ node }: Task, { template }: Seat, change: number): void {
  for (const port of template.need.staticPorts) {
    const count = (node.staticPorts.get(port) ?? 0) + change;
    if (count === 0) node.staticPorts.delete(port);
    else node.staticPorts.set(port, count);
  }
}
