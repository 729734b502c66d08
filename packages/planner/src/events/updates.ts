import type { Fate } from '@paceline/core';
import type { StatusUpdate } from '@paceline/mesos/codec';
import type { TaskStatus } from '../records/stored.js';
import { fateAfter, nextStatus } from '../tasks/statuses.js';
import type { Task } from '../tasks/task.js';
import { catchUp } from '../workloads/instances.js';
import { isFailure, judgeEnd } from '../workloads/endings.js';
import { watchTimeLimit } from '../workloads/time-limits.js';
import type { Owners } from './owners.js';

export function applyUpdate(owners: Owners, update: StatusUpdate): void {
  const { context, cluster, tasks, launches } = owners;
  const mesosState = update.state;
  if (!mesosState) return;
  tasks.reconciler.noteUpdate(update);
  tasks.kills.noteUpdate(update, context.nowMs);
  const task = tasks.byId.get(update.taskId) ?? owners.restore.meet(update);
  if (!task) {
    owners.strays.note(update, mesosState);
    return;
  }
  tasks.noteHeard(task);
  catchUp(owners, task);
  const fate = fateAfter(update, mesosState);
  if (update.reason === 'REASON_AGENT_DRAINING') cluster.directory.noteInactive(task.agentId);
  // "I do not know it" is the one answer that does not show that the ACCEPT landed.
  if (task.launchId !== undefined && (fate === 'live' || update.reason !== 'REASON_RECONCILIATION'))
    launches.settle(task.launchId);
  const status = nextStatus(task, update, mesosState, fate, context.nowMs);
  if (status) changeTask(owners, task, status, fate);
}

function changeTask(owners: Owners, task: Task, status: TaskStatus, fate: Fate): void {
  const { context, controls, tasks, backoffs, doubts } = owners;
  const before = task.status;
  const wasInDoubt = task.fate === 'in-doubt';
  if (task.assignment) backoffs.noteRun(task.assignment.job, task.instance, before);
  tasks.setStatus(task, status, fate);
  if (fate === 'ended') endTask(owners, task);
  if (fate === 'in-doubt') doubts.watch(task);
  else if (wasInDoubt) doubts.forget(task);
  if (wasInDoubt && fate === 'live') takeBack(owners, task, before.givenUp);
  if (status.reached === 'running' && before.reached !== 'running') {
    controls.protection.recordGoodStart();
    watchTimeLimit(context, task);
  }
}

function endTask(owners: Owners, task: Task): void {
  const { context, controls, tasks } = owners;
  const { job, agentId, hostname, taskId, status, assignment } = task;
  // While the store is held, a task that is gone has most likely finished since the backup.
  const isCharged = assignment !== undefined && isFailure(status) && !(controls.isHeld && status.state === 'lost');
  if (isCharged && status.state === 'failed' && status.reached === 'agent') {
    const { reason, message } = status;
    controls.noteFailedStart({ job, agentId, hostname, taskId, reason, message, atMs: context.nowMs });
  }
  judgeEnd(owners, task, isCharged);
  tasks.remove(task);
}

/** The place of a task that was given up may have gone to another, under a constraint. */
function takeBack({ controls, tasks, placement }: Owners, task: Task, wasGivenUp: boolean): void {
  const job = wasGivenUp && controls.mayKill ? task.assignment?.job : undefined;
  const constraints = job && placement.work.constraintsOf(job);
  // During a sweep the counts lack some tasks, so they cannot show that its place is free.
  const isUnsure = job?.isSweeping && constraints?.counting.length;
  if (isUnsure || constraints?.admits(task.agent) === false) tasks.stop(task, 'surplus');
  tasks.scheduleKill(task);
  // Count it now, so that the check for the next task that returns sees it.
  tasks.recountTask(task);
}
