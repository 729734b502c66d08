// A daemon's instances whose agents have no room. They cannot go elsewhere, so the others do not wait for them.
import { rangesContain } from '@paceline/core';
import { addUsage } from '../cluster/usage.js';
import type { Job } from '../jobs/job.js';
import { countWithinCaps, couldHost } from '../placement/fit.js';
import { COUNTED, endingTasksOn, freeByCount, hasRoomByCount } from '../placement/free-room.js';
import { agentOfInstance } from '../placement/own-agents.js';
import type { WorkloadNeeds } from './needs.js';

/** When a daemon has got no task for this long, the room that it seems to have is not being offered. */
const OFFER_PATIENCE_MS = 10_000;

/** Whether the instance's next task would fit its agent, once its old one and the work that ends have gone. */
export function hasRoomForNext({ tasks, placement }: WorkloadNeeds, job: Job, number: number): boolean {
  const agent = agentOfInstance(job, number, placement);
  const own = tasks.of(job).instances.get(number)?.tasks ?? [];
  const old = own.find(({ isKept }) => isKept)?.assignment?.template;
  if (!agent || !old) return true;
  const template = job.isDueToMove(number) ? job.target.templateFor(number) : job.templateFor(number);
  if (!couldHost({ job, template, constraints: placement.work.constraintsOf(job).of(template) }, agent, placement))
    return false;
  const free = freeByCount(template, agent, placement);
  addUsage(free, endingTasksOn(agent, placement).used, 1);
  const isTaken = (port: number): boolean =>
    !old.need.staticPorts.includes(port) && tasks.on(agent).staticPorts.has(port);
  const lacks = [...COUNTED.values()].some((key) => template.usage[key] - old.usage[key] > Math.max(0, free[key]));
  return !lacks && !template.need.staticPorts.some(isTaken);
}

/** Finds the instances that have no room, and those that have come to have some. */
export function reviewRoom(needs: WorkloadNeeds, job: Job): void {
  const { context, controls, jobs, tasks, placement, replacements } = needs;
  if (job.isSweeping || !controls.subscription || !controls.mayLaunch(job.record)) return;
  const { roomless, cramped } = replacements.of(job);
  for (const number of cramped)
    if (hasRoomForNext(needs, job, number)) tasks.markDirty(tasks.of(job).instances.get(number));

  // Room that was lost after the old task stopped does count, or an update could stop every task in turn.
  const vacated = job.record.vacated?.instances ?? [];
  for (const group of placement.work.groupsOf(job)) {
    // Work that is not admitted, as while it waits for another job, has not looked for room.
    if (group.state === 'idle' && countWithinCaps(group, placement) > 0) continue;
    const isStuck =
      context.nowMs >= Math.max(group.servedAtMs, controls.launchingSinceMs) + OFFER_PATIENCE_MS ||
      countWithinCaps(group, placement) === 0;
    for (const number of group.pending) {
      if (roomless.has(number) || rangesContain(vacated, number)) continue;
      const agent = agentOfInstance(job, number, placement);
      if (!isStuck && agent?.takesTasks && hasRoomByCount(group.template, agent, placement)) continue;
      roomless.add(number);
      jobs.markDirty(job);
    }
  }
}
