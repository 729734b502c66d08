// Moves a daemon's instances to new tasks, for an update or a restart: each stops, and starts again in the same room.
import { mergeRanges } from '@paceline/core';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import { rangesOf } from '../jobs/ranges.js';
import { agentOfInstance } from '../placement/own-agents.js';
import { countOnTrial, countUnavailable, maxUnavailableOf } from './availability.js';
import { askOfNewest, isLeaving } from './daemon-agents.js';
import { hasRoomForNext } from './daemon-room.js';
import { replaceInPlace } from './in-place.js';
import type { WorkloadNeeds } from './needs.js';
import { mayReplace } from './replacing.js';

/** A task that serves is stopped only if its successor would fit, or if it is to have none. */
function mayStop(needs: WorkloadNeeds, job: Job, number: number): boolean {
  const agent = agentOfInstance(job, number, needs.placement);
  return (!!agent && isLeaving(needs, askOfNewest(needs, job), agent)) || hasRoomForNext(needs, job, number);
}

export function advanceDaemon(needs: WorkloadNeeds, job: Job): void {
  const { jobs, tasks, backoffs, replacements } = needs;
  if (!mayReplace(needs, job)) return;
  const { waiting, waitingUnready, waitingDown, cramped } = replacements.of(job);
  if (waiting.size + waitingUnready.size + waitingDown.size === 0) return;
  const maxUnavailable = maxUnavailableOf(job);
  const stopped: number[] = [];
  for (;;) {
    const down = waitingUnready.lowest ?? (countOnTrial(needs, job) < maxUnavailable ? waitingDown.lowest : undefined);
    const number = down ?? (countUnavailable(needs, job) < maxUnavailable ? waiting.lowest : undefined);
    if (number === undefined || !replacements.spend(job)) break;
    if (down === undefined && !mayStop(needs, job, number)) {
      waiting.delete(number);
      cramped.add(number);
      jobs.markDirty(job);
      continue;
    }
    if (down === undefined) stopped.push(number);
    if (waitingDown.has(number)) backoffs.forget(job, number);
    replaceInPlace(needs, tasks.ensureInstance(job, number));
  }
  if (stopped.length === 0) return;
  const instances = mergeRanges([...(job.record.vacated?.instances ?? []), ...rangesOf(stopped)]);
  jobs.save(job, { vacated: { version: job.record.version, instances } });
}

/** Forgets the instances that have a task again. A new version, such as a rollback, waits for none of them. */
export function forgetRefilled({ jobs, tasks }: WorkloadNeeds, job: Job): void {
  const { vacated, version } = job.record;
  if (!vacated) return;
  const hasTask = (number: number): boolean =>
    tasks
      .of(job)
      .instances.get(number)
      ?.tasks.some(({ isKept, status }) => isKept && status.reached !== 'master') ?? false;
  const all = [...new InstanceSet(vacated.instances)];
  const left = vacated.version === version ? all.filter((number) => job.wants(number) && !hasTask(number)) : [];
  if (left.length < all.length)
    jobs.save(job, { vacated: left.length > 0 ? { version, instances: rangesOf(left) } : undefined });
}
