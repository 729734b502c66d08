// The members of a pod: which one ended it, and the calls that its sidecars need.
import { fateOf, type KillTracker, type Reconciler } from '@paceline/core';
import type { TaskAddress } from '@paceline/mesos/codec';
import { formatMemberId } from '@paceline/taskbuilder';
import type { MemberStatus } from '../records/stored.js';
import type { Task } from './task.js';

/** By then the executor has killed the rest of its group, or the main task has been heard from again. */
const ORPHAN_PATIENCE_MS = 5000;

/** One that Mesos has not spoken of yet counts too. */
export function isAlive({ mesosState }: MemberStatus): boolean {
  return !mesosState || fateOf(mesosState) === 'live';
}

/** It has ended by itself or by a kill, and not with its agent or its launch. */
export function hasExited({ mesosState }: MemberStatus): boolean {
  return mesosState === 'TASK_FINISHED' || mesosState === 'TASK_FAILED' || mesosState === 'TASK_KILLED';
}

/** The member that failed or, in a group that is being killed, was unhealthy. None if the main task has finished. */
export function failedMemberOf(members: readonly MemberStatus[]): MemberStatus | undefined {
  if (members[0]?.mesosState === 'TASK_FINISHED') return undefined;
  const isKilled = ({ mesosState }: MemberStatus): boolean =>
    mesosState === 'TASK_KILLING' || mesosState === 'TASK_KILLED';
  return (
    members.find(({ mesosState }) => mesosState === 'TASK_FAILED') ??
    members.find((member) => member.health === 'unhealthy' && isKilled(member))
  );
}

/** With the status of each, once any member has been heard from. */
function sidecarsOf(task: Task): (TaskAddress & { readonly status: MemberStatus | undefined })[] {
  const { members } = task.status;
  const length = members ? members.length - 1 : (task.assignment?.template.sidecarNames.length ?? 0);
  const { taskId, agentId } = task;
  return Array.from({ length }, (_, at) => ({
    taskId: formatMemberId(taskId, at + 1),
    agentId,
    status: members?.[at + 1],
  }));
}

export function askAboutSidecars(reconciler: Reconciler, task: Task, atMs: number): void {
  if (!task.isPod) return;
  for (const { status, ...address } of sidecarsOf(task))
    if (!status?.mesosState || fateOf(status.mesosState) !== 'ended') reconciler.ask(address, atMs);
}

/**
 * Has the sidecars killed that outlive their main task, and no others. The executor leaves them running when the main
 * task finishes. Otherwise it kills them itself, and a KILL only brings news that may have been lost.
 */
export function killOrphans(kills: KillTracker, task: Task, nowMs: number): void {
  const [main] = task.status.members ?? [];
  const isOrphan = (sidecar: MemberStatus): boolean =>
    !!main && (hasExited(main) || (main.mesosState === 'TASK_UNKNOWN' && !!sidecar.mesosState)) && isAlive(sidecar);
  const atMs = main?.mesosState === 'TASK_FINISHED' ? nowMs : nowMs + ORPHAN_PATIENCE_MS;
  for (const { status, ...address } of sidecarsOf(task)) {
    if (task.fate !== 'ended' && status && isOrphan(status)) kills.kill(address, atMs);
    else kills.forget(address.taskId);
  }
}
