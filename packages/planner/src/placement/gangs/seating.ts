// Finds a seat for every member of a gang, or for none. It changes nothing.
import type { Room } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import { addUsage, noUsage, type Usage } from '../../cluster/usage.js';
import { ConstraintCounts } from '../constraints/counts.js';
import { couldTake } from '../fit.js';
import type { PendingGroup } from '../pending-group.js';
import type { Surroundings } from '../stages.js';
import type { WaitingGang } from './waiting-gang.js';

/** Room on one agent. */
export interface Place {
  readonly agent: Agent;
  readonly room: Room;
}

/** A place with the members that it has been given so far. */
export interface Table<Where extends Place> {
  readonly place: Where;
  readonly left: Room;
  readonly used: Usage;
  readonly members: PendingGroup[];
}

/** One member of this group goes to this place. */
export interface Seat<Where> {
  readonly group: PendingGroup;
  readonly place: Where;
}

/** Whether the table may get one more member of the group. */
export type Tier<Where extends Place> = (table: Table<Where>, group: PendingGroup) => boolean;

export interface Choices<Where extends Place> {
  /** The best first, and at most one for each agent. */
  readonly places: readonly Where[];
  /** Each is used up before the next is tried. */
  readonly tiers: readonly Tier<Where>[];
  /** A value of a GROUP_BY that has no room left stops holding the others back. */
  readonly mayBeUneven: boolean;
}

export function seatAll<Where extends Place>(
  gang: WaitingGang,
  choices: Choices<Where>,
  around: Surroundings,
): Seat<Where>[] | undefined {
  // Spreading members of different sizes can leave no agent for the last of them.
  const manners = gang.job.policy.placement === 'pack' ? [Infinity] : gang.groups.length > 1 ? [1, Infinity] : [1];
  for (const places of thatMayBeTogether(gang, choices.places)) {
    for (const perRound of manners) {
      const seats = seatIn(gang, { ...choices, places }, perRound, around);
      if (seats) return seats;
    }
  }
  return undefined;
}

/** With CLUSTER, each value of the field is a choice of its own. */
export function thatMayBeTogether<Where extends Pick<Place, 'agent'>>(
  { job }: WaitingGang,
  places: readonly Where[],
): Iterable<readonly Where[]> {
  const fields = job.policy.constraints.filter(({ kind }) => kind === 'together').map(({ field }) => field);
  if (fields.length === 0) return [places];
  const byValues = new Map<string, Where[]>();
  for (const place of places) {
    const key = JSON.stringify(fields.map((field) => place.agent.fieldValue(field)));
    if (!byValues.get(key)?.push(place)) byValues.set(key, [place]);
  }
  return byValues.values();
}

export function countMemberOn(agent: Agent, { counting }: ConstraintCounts): void {
  for (const check of counting) {
    const value = agent.fieldValue(check.constraint.field);
    if (value !== undefined) check.count(value, 1);
  }
}

function seatIn<Where extends Place>(
  { job, groups }: WaitingGang,
  { places, tiers, mayBeUneven }: Choices<Where>,
  perRound: number,
  around: Surroundings,
): Seat<Where>[] | undefined {
  // No task of the job is left, so its constraints count only the members that are seated here.
  const constraints = new ConstraintCounts(job.target);
  const tables = places.map((place): Table<Where> => ({
    place,
    left: place.room.copy(),
    used: noUsage(),
    members: [],
  }));
  const seats: Seat<Where>[] = [];
  for (const group of groups) {
    const { template } = group;
    const ask = { job, template, constraints };
    let wanted = group.pending.size;
    const goRound = (some: readonly Table<Where>[], tier: Tier<Where>): Table<Where>[] => {
      const hasRoom = (table: Table<Where>): boolean => table.left.countFits(template.need) > 0 && tier(table, group);
      for (let open = some; ;) {
        const stillOpen: Table<Where>[] = [];
        const before = wanted;
        for (const table of open) {
          const { agent } = table.place;
          for (let count = 0; count < perRound && hasRoom(table) && couldTake(ask, agent, around); count++) {
            table.left.take(template.need, 1);
            addUsage(table.used, template.usage, 1);
            table.members.push(group);
            countMemberOn(agent, constraints);
            seats.push({ group, place: table.place });
            if (--wanted === 0) return [];
          }
          if (hasRoom(table)) stillOpen.push(table);
        }
        if (wanted === before) return stillOpen;
        open = stillOpen;
      }
    };
    // Members of other groups go to the agents that have the fewest.
    const inOrder = perRound === 1 ? tables.toSorted((a, b) => a.members.length - b.members.length) : tables;
    for (const tier of tiers) {
      let open = wanted > 0 ? goRound(inOrder, tier) : [];
      const mayNarrow = mayBeUneven && constraints.dependOnCluster && tier === tiers.at(-1);
      for (let before = Infinity; mayNarrow && open.length > 0 && wanted < before; open = goRound(open, tier)) {
        before = wanted;
        for (const check of constraints.evenChecks) {
          const { field } = check.constraint;
          check.setValuesWithRoom(new Set(open.flatMap(({ place }) => place.agent.fieldValue(field) ?? [])));
        }
      }
    }
    if (wanted > 0) return undefined;
  }
  return seats;
}
