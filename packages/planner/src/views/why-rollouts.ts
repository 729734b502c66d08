// Why a service's instances have yet to reach their version, their number or their place.
import { asSentence, counted, countedDoing } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { countUnavailable, firstUnplacedSurge, maxUnavailableOf } from '../workloads/availability.js';
import { versionToReturnTo } from '../workloads/results.js';
import { canaryReasons } from './canaries.js';

export function rolloutReasons(owners: Owners, job: Job): string[] {
  return [
    ...failureReasons(owners, job),
    ...canaryReasons(owners, job),
    ...movingReasons(owners, job),
    ...standInReasons(owners, job),
  ];
}

function failureReasons({ replacements }: Owners, job: Job): string[] {
  const { rollout, startup } = job.record;
  if (rollout?.state !== 'failed') {
    if (startup?.reason === undefined) return [];
    return [`${asSentence(`The service did not come up: ${startup.reason}`)} Its instances are still being tried.`];
  }
  const behind = replacements.of(job).ofOldVersion.size;
  const state =
    behind > 0 ? `${countedDoing(behind, 'instance', 'keeps', 'keep')} an earlier version` : 'It is still being tried';
  const earlier = versionToReturnTo(job)?.record.version;
  const remedy =
    earlier === undefined
      ? '. No earlier version was seen available in full, so there is none to return to.'
      : `, or run \`paceline rollback ${job.name}\` to return to version ${earlier}.`;
  return [`${asSentence(rollout.reason ?? 'The update failed')} ${state} until you submit a corrected job${remedy}`];
}

function movingReasons(owners: Owners, job: Job): string[] {
  if (job.policy.gang) return [];
  const { waiting, waitingDown, surging } = owners.replacements.of(job);
  const { maxSurge, maxUnavailable, inPlaceWhenFull } = job.policy.update;
  if (!inPlaceWhenFull && maxUnavailable === 0 && firstUnplacedSurge(owners, job) !== undefined) {
    return ['A new task needs room before an old one may stop, as maxUnavailable is 0. Raise it to replace in place.'];
  }
  const count = waiting.size + waitingDown.size + surging.size;
  if (count === 0) return [];
  const left = countedDoing(count, 'instance', 'is', 'are');
  const extra = job.roster ? '' : `${surging.size} of ${maxSurge} extra, and `;
  const limits = `${extra}${countUnavailable(owners, job)} of ${maxUnavailableOf(job)} unavailable`;
  return [`${left} yet to move to new tasks, as those before them become ready: ${limits}.`];
}

function standInReasons(owners: Owners, job: Job): string[] {
  const { size, highest } = owners.replacements.of(job).standIns;
  if (highest === undefined) return [];
  const serving = `${counted(size, 'instance')} that ${size === 1 ? 'was scaled away keeps' : 'were scaled away keep'} serving`;
  const lack = `${countedDoing(countUnavailable(owners, job), 'instance', 'that stays is', 'that stay are')} not available`;
  return [`${serving}, because ${lack}. \`paceline kill ${job.name} --instance ${highest}\` stops one all the same.`];
}
