// What users see of a task's sidecars.
import type { TaskView } from '@paceline/api';
import { taskStateOf } from '@paceline/core';
import { formatMemberId } from '@paceline/taskbuilder';
import { countedDoing } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { addCount } from '../tasks/counted.js';
import { hasExited, isAlive } from '../tasks/members.js';
import type { MemberStatus, TaskStatus } from '../records/stored.js';
import type { Task } from '../tasks/task.js';

export function sidecarViews(taskId: string, { members = [], state: ofPod, ended }: TaskStatus): TaskView['sidecars'] {
  // A group that ends with its agent or its launch does so at the first word of its main task.
  const followsPod = ended || ofPod === 'lost' || ofPod === 'unreachable';
  return members.slice(1).map((member, at) => {
    const { name = '', mesosState, health, readiness, message } = member;
    const own = mesosState ? taskStateOf(mesosState) : 'launched';
    const state = followsPod && isAlive(member) ? ofPod : own;
    const isRunning = state === 'running';
    return {
      name,
      taskId: formatMemberId(taskId, at + 1),
      state,
      health: isRunning ? health : 'unknown',
      readiness: isRunning ? readiness?.state : undefined,
      message,
    };
  });
}

/** Names the sidecars that keep the job's tasks from running, from being ready, or from ending. */
export function sidecarRemarks({ tasks }: Owners, job: Job): string[] {
  const ofJob = tasks.of(job);
  if (![...ofJob.presentByTemplate.keys()].some(({ sidecarNames }) => sidecarNames.length > 0)) return [];
  const counts = new Map<string, number>();
  for (const task of ofJob.tasks()) for (const holdup of holdupsOf(task)) addCount(counts, holdup, 1);
  return [...counts].map(([holdup, count]) => `${countedDoing(count, 'task', 'waits', 'wait')} for ${holdup}.`);
}

function holdupsOf({ status, fate, assignment }: Task): string[] {
  const [main, ...sidecars] = status.members ?? [];
  if (!main || fate !== 'live') return [];
  const awaitedOf = (sidecar: MemberStatus, at: number): string | undefined => {
    const { healthCheck, readiness } = assignment?.template.members[at + 1] ?? {};
    if (hasExited(main)) return 'end';
    if (status.state === 'killing' || !main.hasRun) return undefined;
    if (!sidecar.hasRun) return 'start';
    if (healthCheck && sidecar.health !== 'healthy') return 'pass its health check';
    // A check that has failed is among the job's reasons already, with the sidecar's name.
    const isPending = (sidecar.readiness?.state ?? 'pending') === 'pending';
    return readiness && isPending ? 'pass its readiness check' : undefined;
  };
  return sidecars.flatMap((sidecar, at) => {
    const awaited = isAlive(sidecar) ? awaitedOf(sidecar, at) : undefined;
    return awaited === undefined ? [] : `the sidecar ${sidecar.name ?? ''} to ${awaited}`;
  });
}
