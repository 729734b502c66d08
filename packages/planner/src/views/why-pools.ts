// What `why` says of limits, and of the order among pools.
import { countedDoing } from '@paceline/text';
import { formatNumber } from '@paceline/text/numbers';
import type { PendingGroup } from '../placement/pending-group.js';
import type { Placement } from '../placement/placement.js';
import { contenderOf } from '../placement/pools/precedence.js';
import { STACK } from '../placement/stack.js';
import { milliIn, type Pool } from '../pools/pool.js';
import {
  branchOf,
  dominantFractionOf,
  goesBefore,
  standingOf,
  type CapacityMilli,
  type Contender,
} from '../pools/standing.js';
import { amountText, numberText, poolText } from '../pools/wording.js';
import { listed } from './wording.js';

const namesOf = (pools: readonly Pool[]): string =>
  `the pool${pools.length === 1 ? '' : 's'} ${listed(pools.map(({ name }) => name))}`;

/** The groups are one job's, with the largest first, and a cap stops each of them. */
export function capReasons(groups: readonly PendingGroup[], around: Placement): string[] {
  const [largest] = groups;
  const cap = largest && STACK.caps.find((one) => one.count(largest, around) === 0);
  if (!cap) return [];
  const { cause, remedy, usedUp } = cap.explain(largest, around);
  const count = groups.reduce((sum, { pending }) => sum + pending.size, 0);
  return [
    `${countedDoing(count, 'instance', 'waits', 'wait')}, because ${cause}. ${remedy}`,
    ...(usedUp ? [usersOf(usedUp.pool, usedUp.resource, around)] : []),
  ];
}

function usersOf(pool: Pool, resource: string, { jobs, tasks }: Placement): string {
  const users = [...jobs.byId.values()]
    .filter((job) => job.pool.isWithin(pool))
    .map((job) => ({ name: job.name, milli: tasks.of(job).usedMilliOf(resource) }))
    .filter(({ milli }) => milli > 0)
    .sort((a, b) => b.milli - a.milli)
    .map(({ name, milli }) => `${name} (${numberText(milli)})`);
  const [jobsUse, are] = users.length === 1 ? ['job that uses', 'is'] : ['jobs that use', 'are'];
  return `The ${jobsUse} the ${resource} of ${pool.name} ${are} ${listed(users)}.`;
}

/** For work that lacks room on the agents. */
export function standingReasons(group: PendingGroup, around: Placement): string[] {
  return [...queueReasons(group, around), ...reservationReasons(group, around)];
}

function queueReasons(group: PendingGroup, { queue, cluster: { capacityMilli }, headroom }: Placement): string[] {
  const own = contenderOf(group);
  const ahead = [...queue.leaves]
    .flatMap(({ groups }) => groups.find([], (other) => headroom.countFor(other) > 0) ?? [])
    .map((other) => contenderOf(other))
    .filter((other) => goesBefore(other, own, capacityMilli))
    .sort((a, b) => Number(goesBefore(b, a, capacityMilli)) - Number(goesBefore(a, b, capacityMilli)));
  const [first] = ahead;
  const [theirs, ours] = first ? [branchOf(first.pool, own.pool), branchOf(own.pool, first.pool)] : [];
  if (!theirs || !ours) return [];
  const isUnder = (contender: Contender): boolean => standingOf(contender, capacityMilli).isUnderReservation;
  const further = isUnder({ ...own, pool: ours }) ? `further under its reservation than ${ours.name}` : undefined;
  const cause = isUnder({ ...first, pool: theirs })
    ? `${theirs.name} is ${further ?? 'under its reservation'}`
    : `${shareText(theirs, capacityMilli)}, and ${shareText(ours, capacityMilli)}`;
  return [`Room that comes free goes first to ${namesOf(ahead.map(({ pool }) => pool))}: ${cause}.`];
}

function shareText(pool: Pool, capacity: CapacityMilli): string {
  const percent = formatNumber(100 * dominantFractionOf(pool, capacity));
  return `${pool.name} uses ${percent}% of the cluster with a share of ${pool.share}`;
}

function reservationReasons({ job, template: { need } }: PendingGroup, { pools, borrowing }: Placement): string[] {
  const pool = job.pool.lineage.find((one) => one.reservesFor(need));
  const accounts = pool?.reservations.toSorted((a, b) => b.usedMilli / b.reservedMilli - a.usedMilli / a.reservedMilli);
  const account = accounts?.find((one) => one.usedMilli >= one.reservedMilli || milliIn(need, one.resource) > 0);
  if (!pool || !account) return [];
  const { resource, usedMilli, reservedMilli } = account;
  const reserved = `The reservation of ${poolText(pool, job.pool)} is ${amountText(reservedMilli, resource)}`;
  if (usedMilli >= reservedMilli) {
    const borrowed = usedMilli > reservedMilli ? `, and borrows ${numberText(usedMilli - reservedMilli)} more` : '';
    return [`${reserved}. It uses all of that${borrowed}, so it gets further room only by its share.`];
  }
  const borrowers = [...pools.byName.values()].filter((other) => {
    const its = other.accounts.get(resource);
    return its && its.usedMilli > its.reservedMilli && branchOf(other, pool) === other;
  });
  const lent =
    borrowers.length > 0
      ? ` What it left idle was lent to ${namesOf(borrowers)}, and comes back ${borrowing.isRestricted ? 'as their tasks end or are preempted' : 'only as their tasks end'}.`
      : '';
  return [`${reserved}, of which it uses ${numberText(usedMilli)}, so it goes before pools that borrow.${lent}`];
}
