// What a job's view, its endpoints, `why` and `plan` say of canaries.
import type { JobView } from '@paceline/api';
import { countInRanges, rangesContain } from '@paceline/core';
import { countCanaries } from '@paceline/jobspec';
import { roughDuration } from '@paceline/jobspec/units';
import { countedDoing, timeText } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { Task } from '../tasks/task.js';
import { countUnavailable, maxUnavailableOf } from '../workloads/availability.js';
import { hasVersionToKeep, lackingCanaries } from '../workloads/canaries.js';
import { autoPromoteAtMs, findObstacleToPromotion } from '../workloads/promotion.js';

export function canaryView(owners: Owners, job: Job): JobView['canary'] {
  if (!job.canary) return undefined;
  const { instances, restartsBelowRun } = job.canary;
  const count = countInRanges(instances);
  const atMs = autoPromoteAtMs(owners, job);
  const toRestart = restartsBelowRun
    ? [...owners.tasks.of(job).tasks()].filter(({ isKept, run }) => isKept && run < restartsBelowRun)
    : [];
  return {
    instances,
    count,
    available: count - countInRanges(lackingCanaries(owners, job)),
    promotable: findObstacleToPromotion(owners, job) === undefined,
    autoPromoteAt: atMs === undefined ? undefined : timeText(atMs),
    restarting: toRestart.length,
  };
}

export function countAwaitingPromotion({ jobs }: Owners): number {
  return [...jobs.byId.values()].filter((job) => job.awaitsPromotion).length;
}

export function isCanary(job: Job, task: Task): boolean {
  return !!job.canary && rangesContain(job.canary.instances, task.instance) && !task.isOfOldVersionIn(job);
}

export function canaryReasons(owners: Owners, job: Job): string[] {
  const view = job.isUpdating && !job.record.awaiting ? canaryView(owners, job) : undefined;
  if (!view) return [];
  const { name, record } = job;
  const state = `Canaries available with version ${record.version}: ${view.available} of ${view.count}.`;
  const others = `${state} The other instances keep their version until the update is promoted`;
  if (isBlockedByOthers(owners, job))
    return [
      `${state} Too many other instances are down for a canary to stop. Raise maxUnavailable, or remove update.canary.`,
    ];
  if (!view.promotable) return [`${others}, which needs all canaries to be available.`];
  const atMs = autoPromoteAtMs(owners, job);
  const leftMs = Math.max(0, (atMs ?? 0) - owners.context.nowMs);
  const byItself =
    atMs === undefined ? '' : ` It is promoted by itself in ${roughDuration(leftMs)}, if they stay available.`;
  return [
    `${others}.${byItself} \`paceline promote ${name}\` goes on now, and \`paceline rollback ${name}\` undoes it.`,
  ];
}

function isBlockedByOthers(owners: Owners, job: Job): boolean {
  const { waiting, unavailableBehind } = owners.replacements.of(job);
  const isInPlace = job.policy.update.maxSurge === 0 && !job.awaitsPromotion && waiting.size > 0;
  return isInPlace && Math.min(unavailableBehind.size, countUnavailable(owners, job)) >= maxUnavailableOf(job);
}

/** `draft` is the job after the change, which `moves` so many instances in all. It starts with a space, or is empty. */
export function canaryPlanText(job: Job, draft: Job, rollsOut: boolean, moves: number): string {
  const { cause } = draft.target.record;
  if (job.canary && cause === 'restart') return ' Each instance keeps its version, since a restart is no promotion.';
  if (job.canary && !rollsOut)
    return ' The update stays unpromoted, so every instance but the canaries has the earlier version.';
  if (!rollsOut || cause !== 'update' || moves === 0 || !hasVersionToKeep(job, job.record)) return '';
  const asked = countCanaries(draft.spec, draft.instanceCount);
  if (asked === 0) return job.canary ? ' This file has no canaries, so nothing waits for a promotion.' : '';
  const count = job.canary ? asked : Math.min(asked, moves);
  const { autoPromote } = draft.spec.update ?? {};
  const until =
    autoPromote === undefined
      ? `\`paceline promote ${job.name}\``
      : `${count === 1 ? 'it has' : 'they have'} been available for ${autoPromote}`;
  return ` ${countedDoing(count, 'instance', 'goes first, as a canary', 'go first, as canaries')}, and the update then waits until ${until}.`;
}
