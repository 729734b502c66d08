import { fateOf, type Fate } from '@paceline/core';
import {
  reportOf,
  type MesosTaskState,
  type StatusReport,
  type StatusUpdate,
  type UpdateBatch,
} from '@paceline/mesos/codec';
import { formatMemberId, isCheckedByMesos, parseMemberId } from '@paceline/taskbuilder';
import type { TaskStatus } from '../records/stored.js';
import { causeInWords } from '../tasks/causes.js';
import { failedStartOf } from '../tasks/failed-start.js';
import { askAboutSidecars, killOrphans } from '../tasks/members.js';
import { nextPodStatus } from '../tasks/pod-status.js';
import { withShortMessages } from '../tasks/statuses.js';
import { spells } from '../tasks/stored-tasks.js';
import type { Origin, Task } from '../tasks/task.js';
import { catchUp } from '../workloads/instances.js';
import { isFailure, judgeEnd } from '../workloads/endings.js';
import { hasStartedBefore, noteStarted } from '../workloads/started-before.js';
import { watchTimeLimit } from '../workloads/time-limits.js';
import type { Owners } from './owners.js';

const SIDECAR_NEWS_MS = 1000;

/** Returns how many of them came from an agent that the planner does not know. */
export function applyUpdates(owners: Owners, batch: UpdateBatch): number {
  const { context, cluster, tasks } = owners;
  const updates = withShortMessages(batch);
  context.step.addUpdates(updates);
  let fromUnknownAgents = 0;
  let checked: Origin | undefined;
  for (let index = 0; index < updates.length; index++) {
    const task = tasks.stored.withEncodedId(updates.taskIdAt(index));
    // A launch has one agent, so one look at its id serves all the updates of that launch that follow.
    if (task && (task.origin === checked || spells(updates.agentIdAt(index), task.agentId))) {
      checked = task.origin;
      applyReport(owners, task, updates.reports[index] as StatusReport);
    } else {
      const update = updates.at(index);
      if (!cluster.agents.has(update.agentId ?? '')) fromUnknownAgents++;
      applyUpdate(owners, update);
    }
  }
  return fromUnknownAgents;
}

/** The task may be one that the store does not know. */
export function applyUpdate(owners: Owners, update: StatusUpdate): void {
  const { context, tasks, restore, strays } = owners;
  if (!update.state) return;
  const task = tasks.stored.withId(update.taskId) ?? restore.meet(update);
  if (task) {
    applyReport(owners, task, reportOf(update));
    return;
  }
  const { taskId, member } = parseMemberId(update.taskId);
  const pod = member > 0 && tasks.stored.withId(taskId);
  if (pod) {
    // It may have been heard of before its main task was adopted.
    strays.forget(update.taskId);
    applyToPod(owners, pod, member, reportOf(update), update.state);
    return;
  }
  tasks.reconciler.noteUpdate(update);
  tasks.kills.noteUpdate(update, context.nowMs);
  strays.note(update, update.state);
}

function applyReport(owners: Owners, task: Task, report: StatusReport): void {
  const { context, cluster, tasks, launches } = owners;
  const { state, reason } = report;
  if (!state) return;
  if (task.isPod) {
    applyToPod(owners, task, 0, report, state);
    return;
  }
  tasks.reconciler.noteUpdate(task);
  if (task.status.stop) tasks.kills.noteUpdate({ taskId: task.taskId, state }, context.nowMs);
  tasks.noteHeard(task);
  catchUp(owners, task);
  const { fate, status } = tasks.transitions.of(task, report, state, context.nowMs);
  if (reason === 'REASON_AGENT_DRAINING') cluster.directory.noteInactive(task.agentId);
  // "I do not know it" is the one answer that does not show that the ACCEPT landed.
  if (task.launchId !== undefined && (fate === 'live' || reason !== 'REASON_RECONCILIATION'))
    launches.settle(task.launchId);
  if (report.check) noteCheck(owners, task);
  if (status) changeTask(owners, task, status, fate);
}

/** Only its check tells the readers of an update whether the result is a pass. */
function noteCheck({ context }: Owners, { taskId, assignment }: Task): void {
  const outline = assignment?.template.outline;
  if (outline?.readiness && isCheckedByMesos(outline)) context.step.readinessChecks.set(taskId, outline.readiness);
}

/** Member 0 is the main task. */
function applyToPod(owners: Owners, task: Task, member: number, report: StatusReport, state: MesosTaskState): void {
  const { context, controls, cluster, tasks, launches } = owners;
  const { nowMs } = context;
  const taskId = formatMemberId(task.taskId, member);
  tasks.reconciler.noteUpdate({ taskId });
  tasks.kills.noteUpdate({ taskId, state }, nowMs);
  const isFirstOfRound = member === 0 && tasks.noteHeard(task);
  const isAdopted = controls.isHeld && !task.status.members;
  catchUp(owners, task);
  const { readiness } = task.assignment?.template.members[member] ?? {};
  if (report.check && readiness) context.step.readinessChecks.set(taskId, readiness);
  if (report.reason === 'REASON_AGENT_DRAINING') cluster.directory.noteInactive(task.agentId);
  if (task.launchId !== undefined && (fateOf(state) === 'live' || report.reason !== 'REASON_RECONCILIATION'))
    launches.settle(task.launchId);

  const next = nextPodStatus(task, member, report, state, nowMs);
  if (next) {
    changeTask(owners, task, next.status, next.fate);
    killOrphans(tasks.kills, task, nowMs);
  }
  // Any news of a sidecar before then saves the question.
  const isUnsure = isFirstOfRound || isAdopted || (member === 0 && fateOf(state) === 'ended');
  if (isUnsure && task.fate === 'live') askAboutSidecars(tasks.reconciler, task, nowMs + SIDECAR_NEWS_MS);
}

function changeTask(owners: Owners, task: Task, status: TaskStatus, fate: Fate): void {
  const { context, controls, tasks, doubts } = owners;
  const before = task.status;
  const wasInDoubt = task.fate === 'in-doubt';
  tasks.setStatus(task, status, fate);
  if (fate === 'ended') endTask(owners, task);
  if (fate === 'in-doubt') doubts.watch(task);
  else if (wasInDoubt) doubts.forget(task);
  if (wasInDoubt && fate === 'live') takeBack(owners, task, before.givenUp);
  if (status.readiness) owners.probes.watch(task);
  if (status.reached === 'running' && before.reached !== 'running') {
    controls.protection.recordGoodStart();
    noteStarted(task);
    owners.placement.failures.noteStart(task);
    watchTimeLimit(context, task);
  }
}

function endTask(owners: Owners, task: Task): void {
  const { context, controls, tasks, placement } = owners;
  const { status, assignment } = task;
  // While the store is held, a task that is gone has most likely finished since the backup.
  const isCharged = assignment !== undefined && isFailure(status) && !(controls.isHeld && status.state === 'lost');
  const failedStart = isCharged ? failedStartOf(task, context.nowMs) : undefined;
  // A task that has never started anywhere may simply be wrong, which says nothing of the fleet.
  if (failedStart && hasStartedBefore(task)) controls.noteFailedStart(failedStart);
  if (status.state !== 'succeeded' && causeInWords(status)) context.step.explainedEnds.set(task.taskId, status);
  // A task that was lost, or that somebody stopped, says nothing of how its job does on that agent.
  const hasFailedThere = isCharged && status.state !== 'lost' && (!status.stop || status.state === 'failed');
  // A task with volumes has no other agent to be compared with.
  const isAgentsFault = hasFailedThere && !task.hasVolumes && placement.failures.noteFailure(task, assignment);
  placement.noteEnd(task);
  owners.portRotations.noteEnd(task);
  judgeEnd(owners, task, isCharged, false, isAgentsFault);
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
