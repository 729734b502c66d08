// The referee's rules for tasks with sidecars.
import { fateOf } from '@paceline/core';
import type { StatusUpdate } from '@paceline/mesos/codec';
import type { TaskRecord } from '@paceline/planner';
import { parseMemberId, parseTaskId } from '@paceline/taskbuilder';

type Tasks = ReadonlyMap<number, TaskRecord>;

function storedPodOf(memberId: string, tasks: Tasks) {
  const { taskId, member } = parseMemberId(memberId);
  const status = tasks.get(parseTaskId(taskId)?.run ?? -1)?.status;
  return { member, status: status?.ended ? undefined : status };
}

/** Undefined unless the update is of a member of a pod that has not ended. */
export function isStoredInPod({ taskId, state }: StatusUpdate, tasks: Tasks) {
  const { member, status } = storedPodOf(taskId, tasks);
  if (!status || (member === 0 && !status.members)) return undefined;
  const own = status.members?.[member];
  if (state === 'TASK_RUNNING' && own?.hasRun) return true;
  const hasEnded = !!own?.mesosState && fateOf(own.mesosState) === 'ended';
  return hasEnded || (own !== undefined && fateOf(state!) !== 'ended' && state !== 'TASK_RUNNING');
}

/** A sidecar must not be killed while the store says that its main task runs. */
export function isKilledBeforeItsMainTask(taskId: string, tasks: Tasks) {
  const { member, status } = storedPodOf(taskId, tasks);
  const main = status?.members?.[0]?.mesosState;
  return member > 0 && !!status && (!main || fateOf(main) === 'live');
}
