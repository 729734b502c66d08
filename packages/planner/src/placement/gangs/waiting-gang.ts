// A gang whose members all wait for a task, and what its caps say to that.
import type { Need } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import { chargeOf } from '../../jobs/gang.js';
import type { Job } from '../../jobs/job.js';
import type { Version } from '../../jobs/version.js';
import { milliIn, type Account, type Pool } from '../../pools/pool.js';
import { goesBefore } from '../../pools/standing.js';
import { required } from '../../records/assert.js';
import { countWithinCaps } from '../fit.js';
import type { PendingGroup } from '../pending-group.js';
import { contenderOf, type Work } from '../pools/precedence.js';
import type { Surroundings } from '../stages.js';

export class WaitingGang {
  readonly job: Job;
  readonly version: Version;
  /** The largest members first, since they have the fewest places to go. */
  readonly groups: readonly PendingGroup[];
  /** The group that has waited longest. It stands for the gang in the queue's order. */
  readonly oldest: PendingGroup;
  /** One for each member. */
  readonly members: readonly Work[];
  readonly need: Need;
  /** The cluster could not hold it even if nothing else ran. */
  isParked = false;
  /** The revision of the cluster for which that is known. */
  surveyedRevision = -1;
  /** The held offers have been tried since they last changed. */
  isTried = false;
  /** No room can be gathered for it, so it looks again only at this time. */
  looksAgainAtMs = 0;
  /** Where it has failed lately, if it can do without those agents. */
  avoided: ReadonlySet<Agent> = new Set();

  constructor(job: Job, groups: readonly PendingGroup[]) {
    this.job = job;
    this.version = job.target;
    this.groups = groups.toSorted(
      ({ template: { usage: a } }, { template: { usage: b } }) =>
        b.gpusMilli - a.gpusMilli || b.cpusMilli - a.cpusMilli || b.memMilli - a.memMilli,
    );
    this.oldest = required(groups.toSorted((a, b) => a.ticket - b.ticket)[0], "a gang's members");
    this.members = groups.flatMap((group) => new Array<Work>(group.pending.size).fill(group));
    this.need = chargeOf(this.members);
  }
}

/** By the order among pools and, within one pool, by priority and then by age. */
export function isAhead(a: PendingGroup, b: PendingGroup, { cluster }: Surroundings): boolean {
  if (a.job.pool !== b.job.pool) return goesBefore(contenderOf(a), contenderOf(b), cluster.capacityMilli);
  return (b.job.policy.priority - a.job.policy.priority || a.ticket - b.ticket) < 0;
}

export function isWithinCaps({ job, groups, oldest, need }: WaitingGang, around: Surroundings): boolean {
  if (groups.some((group) => countWithinCaps(group, around) < group.pending.size)) return false;
  // A cap counts one kind of task at a time, so members that differ are also added up.
  const { borrowing } = around;
  const mayBorrow = ({ name, milli }: Need['scalarsMilli'][number]): boolean =>
    !borrowing.isRestricted || job.policy.preemptible || milli <= borrowing.leftMilli(oldest, name);
  return !job.pool.stoppedAt(need) && need.scalarsMilli.every(mayBorrow);
}

/** The nearest limit under which `leftMilliOf` is too little for all members. */
export function findShortLimit(
  { job, need }: WaitingGang,
  leftMilliOf: (account: Account) => number,
): { pool: Pool; account: Account } | undefined {
  const limits = job.pool.lineage.flatMap((pool) => pool.limits.map((account) => ({ pool, account })));
  return limits.find(({ account }) => milliIn(need, account.resource) > Math.max(0, leftMilliOf(account)));
}
