// The counts that a service's update limits go by.
import { policyOf } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import type { WorkloadNeeds } from './needs.js';

/** Once a daemon is available anywhere, it waits for no agent that is full or out of reach. */
export function countUnavailable({ tasks, replacements }: WorkloadNeeds, job: Job): number {
  const { available, roomless } = replacements.of(job);
  const excused = job.roster && available.size > 0 ? roomless.size + tasks.of(job).counts.unreachable : 0;
  return Math.max(0, job.instanceCount - available.size - excused);
}

/** A daemon's percentage is of the instances that it has now. */
export function maxUnavailableOf(job: Job): number {
  const { roster, spec, policy } = job;
  const isShare = roster && typeof spec.update?.maxUnavailable === 'string';
  return (isShare ? policyOf({ ...spec, constraints: [], instances: job.instanceCount }) : policy).update
    .maxUnavailable;
}

/** Instances whose task is on its way up or down, unhealthy, or backing off. */
export function countUnsettled({ tasks, replacements }: WorkloadNeeds, job: Job): number {
  const { starting, running, stopping } = tasks.of(job).counts;
  const { available, backingOff } = replacements.of(job);
  return starting + running + stopping - available.size + backingOff.size;
}

/** Instances without a task that no agent could take, such as the fourth of a UNIQUE job on three hosts. */
export function countUnplaceable({ placement: { work }, replacements }: WorkloadNeeds, job: Job): number {
  const parked = work.groupsOf(job).filter(({ state }) => state === 'parked');
  if (parked.length === 0) return 0;
  const surges = [...replacements.of(job).surging].filter((number) => work.groupOf(job, number)?.state === 'parked');
  return parked.reduce((sum, { pending }) => sum + pending.size, 0) - surges.length;
}

/**
 * Instances that a pool's limit keeps without a task, during a rollout. It is at most those that lacked one at its
 * start, or a rollout whose headroom went to other work would stop one old task after another.
 */
export function countBeyondLimit({ tasks, placement }: WorkloadNeeds, job: Job): number {
  const { spec, record, target, pool } = job;
  if (record.rollout?.state !== 'rolling' || !pool.isLimited) return 0;
  const admitted = tasks.of(job).presentCount + placement.headroom.countFor({ job, template: target.common });
  return Math.max(0, spec.instances - Math.max(admitted, record.rollout.baseline));
}

/** The instances at which an update is trying its version. Those that were unavailable before it began do not count. */
export function countOnTrial(needs: WorkloadNeeds, job: Job): number {
  const { surging, unavailableBehind } = needs.replacements.of(job);
  const unavailableAtStart = Math.max(0, job.instanceCount - (job.record.rollout?.baseline ?? 0));
  return surging.size + Math.max(0, countUnavailable(needs, job) - unavailableBehind.size - unavailableAtStart);
}

/** The first instance whose extra task has found no place yet. */
export function firstUnplacedSurge({ placement: { work }, replacements }: WorkloadNeeds, job: Job): number | undefined {
  if (work.groupsOf(job).length === 0) return undefined;
  for (const number of replacements.of(job).surging) if (work.groupOf(job, number)) return number;
  return undefined;
}
