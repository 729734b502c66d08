// The three kinds of room in which a gang is seated: that of the empty cluster, that which will come free, and offers.
import type { Agent } from '../../cluster/agent.js';
import { addUsage, type Usage } from '../../cluster/usage.js';
import { NO_ROOM_PATIENCE_MS } from '../constraints/values-with-room.js';
import { countBesideEarmarks } from '../earmarks/earmark.js';
import type { Earmarks } from '../earmarks/earmarks.js';
import { couldHost, countFits } from '../fit.js';
import { COUNTED, endingTasksOn, freeByCount } from '../free-room.js';
import { isOfferedToRole, sparesGpus } from '../offer-filters.js';
import type { AgentOffers, OfferIndex } from '../offer-index.js';
import { sizesOfNeed, type PendingGroup } from '../pending-group.js';
import type { Queue } from '../queue.js';
import type { Surroundings } from '../stages.js';
import { seatAll, type Place, type Seat, type Table, type Tier } from './seating.js';
import { isAhead, type WaitingGang } from './waiting-gang.js';

export interface PlaceNeeds extends Surroundings {
  readonly queue: Queue;
  readonly index: OfferIndex;
  readonly earmarks: Earmarks;
}

interface ComingPlace extends Place {
  readonly free: Usage;
  /** Once the tasks that are sure to end have. */
  readonly freeLater: Usage;
  readonly endingCount: number;
  readonly earmarkCount: number;
}

function usableAgents({ cluster }: Surroundings): Agent[] {
  return [...cluster.agents.values()].filter(({ takesTasks }) => takesTasks);
}

function hasWaitedLong({ oldest }: WaitingGang, { context }: Surroundings): boolean {
  return context.nowMs >= oldest.waitingSinceMs + NO_ROOM_PATIENCE_MS;
}

function countSeated({ members }: Table<Place>, group: PendingGroup): number {
  return members.filter((member) => member === group).length;
}

/** Whether the table has fewer of the group's members than earmarks for them. */
function hasEarmarkLeft(table: Table<Place>, group: PendingGroup, { earmarks }: PlaceNeeds): boolean {
  const own = earmarks.on(table.place.agent).filter((earmark) => earmark.group === group);
  return own.length > 0 && own.length > countSeated(table, group);
}

/** Victims die in vain unless the gang uses such an agent, however it has fared there. */
export function hasSealOn(agent: Agent, { job }: WaitingGang, { earmarks }: PlaceNeeds): boolean {
  return earmarks.on(agent).some((one) => one.job === job && one.isSealed);
}

function holds(free: Usage, { used }: Table<Place>, { template }: PendingGroup): boolean {
  for (const key of COUNTED.values()) if (used[key] + template.usage[key] > Math.max(0, free[key])) return false;
  return true;
}

export function fitsEmptyCluster(gang: WaitingGang, around: Surroundings): boolean {
  const agents = usableAgents(around);
  if (agents.some(({ info }) => !info.isCapacityKnown)) return true;
  const places = agents.map((agent) => ({ agent, room: agent.whenEmpty(gang.oldest.template.role) }));
  return seatAll(gang, { places, tiers: [() => true], mayBeUneven: true }, around) !== undefined;
}

/** Where the members fit once batch tasks have ended. Room that is free, and then room that is earmarked, goes first. */
export function seatInComingRoom(
  gang: WaitingGang,
  avoided: ReadonlySet<Agent>,
  around: PlaceNeeds,
): Seat<Place>[] | undefined {
  const { tasks, earmarks } = around;
  const { job, oldest } = gang;
  const places = usableAgents(around)
    .filter(
      (agent) => !avoided.has(agent) && (earmarks.letdownOn(job, agent) !== 'short' || hasSealOn(agent, gang, around)),
    )
    .map((agent): ComingPlace => {
      const room = agent.whenEmpty(oldest.template.role).copy();
      for (const { assignment, isKept, fate } of tasks.on(agent).ofServices)
        if (assignment && isKept && fate === 'live') room.take(assignment.template.need, 1);
      const [free, ending] = [freeByCount(oldest.template, agent, around), endingTasksOn(agent, around)];
      addUsage(ending.used, free, 1);
      const earmarkCount = earmarks.on(agent).filter((earmark) => earmark.job === job).length;
      return { agent, room, free, freeLater: ending.used, endingCount: ending.count, earmarkCount };
    });
  const penaltyOf = ({ agent }: Place): number =>
    Number(agent.hasGpus && oldest.template.usage.gpusMilli === 0) + Number(!!earmarks.letdownOn(job, agent));
  // The more tasks an agent has, the sooner one of them ends.
  places.sort(
    (a, b) => b.earmarkCount - a.earmarkCount || penaltyOf(a) - penaltyOf(b) || b.endingCount - a.endingCount,
  );
  const isFree: Tier<ComingPlace> = (table, group) =>
    holds(table.place.free, table, group) && earmarks.on(table.place.agent).length === table.place.earmarkCount;
  const tiers: Tier<ComingPlace>[] = [
    (table, group) => hasSealOn(table.place.agent, gang, around) && hasEarmarkLeft(table, group, around),
    // An earmark that has its room stays, or two equally good seatings would take turns.
    (table, group) => isFree(table, group) && hasEarmarkLeft(table, group, around),
    isFree,
    (table, group) => hasEarmarkLeft(table, group, around),
    (table, group) => holds(table.place.freeLater, table, group),
  ];
  return seatAll(gang, { places, tiers, mayBeUneven: hasWaitedLong(gang, around) }, around);
}

/** Also returns how many offers it has looked at. */
export function seatInOffers(
  gang: WaitingGang,
  around: PlaceNeeds,
): { seats: Seat<AgentOffers>[] | undefined; visits: number } {
  const { index, precedence } = around;
  const { job, groups, members, avoided } = gang;
  const countAllowed = (group: PendingGroup, offers: AgentOffers, room = offers.room): number => {
    if (isOfferedToRole.count(group, offers, around) <= 0 || sparesGpus.count(group, offers, around) <= 0) return 0;
    const earmarks = offers.earmarks.filter((earmark) => earmark.job !== job || earmark.group === group);
    return countBesideEarmarks(group, { access: offers.access, earmarks, room }, precedence);
  };
  // Beside other work's earmarks, each of the gang's own admits one member.
  const admitsAnother: Tier<AgentOffers> = (table, group) =>
    countAllowed(group, table.place, table.left) > 0 && countAllowed(group, table.place) > countSeated(table, group);
  const countIn = (offers: AgentOffers): number =>
    groups.reduce(
      (sum, group) => sum + Math.min(countAllowed(group, offers), offers.room.countFits(group.template.need)),
      0,
    );
  const least = groups
    .map(({ template }) => sizesOfNeed(template.need))
    .reduce((a, b) => a.map((size, at) => Math.min(size, b[at] ?? 0)));
  const byAgent = new Map<Agent, { offers: AgentOffers; count: number }>();
  let visits = 1;
  const note = (offers: AgentOffers): boolean => {
    visits += groups.length;
    const count = avoided.has(offers.agent) ? 0 : countIn(offers);
    if (count > (byAgent.get(offers.agent)?.count ?? 0)) byAgent.set(offers.agent, { offers, count });
    return false;
  };
  for (const tree of [index.plain, index.withGpus]) tree.find(least, note, job.policy.placement === 'spread');
  const found = [...byAgent.values()];
  if (found.reduce((sum, { count }) => sum + count, 0) < members.length) return { seats: undefined, visits };

  const places = found.map(({ offers }) => offers).filter((offers) => !isForWorkAhead(gang, offers, around));
  const tiers: Tier<AgentOffers>[] = [
    (table, group) => hasEarmarkLeft(table, group, around) && admitsAnother(table, group),
    admitsAnother,
  ];
  return { seats: seatAll(gang, { places, tiers, mayBeUneven: hasWaitedLong(gang, around) }, around), visits };
}

/** Whether a member could have these offers, which nothing keeps yet. */
export function isWorthEarmarking(gang: WaitingGang, offers: AgentOffers, around: PlaceNeeds): boolean {
  if (offers.access !== 'open' || gang.avoided.has(offers.agent)) return false;
  const fits = (group: PendingGroup): boolean =>
    offers.room.countFits(group.template.need) > 0 && couldHost(group, offers.agent, around);
  return gang.groups.some(fits) && !isForWorkAhead(gang, offers, around);
}

function isForWorkAhead({ oldest }: WaitingGang, offers: AgentOffers, around: PlaceNeeds): boolean {
  const first = around.queue.first(offers.sizes, (group) => countFits(group, offers, around) > 0);
  return first !== undefined && isAhead(first, oldest, around);
}
