// Which of an agent's offers its earmarks need. The others are free for any work.
import { addTotals, NO_RESOURCES, type HeldOffer, type ResourceTotals } from '@paceline/core';
import type { Need, Room } from '@paceline/taskbuilder';
import { needsOfAll, type Access, type Earmark } from './earmark.js';

/** An offer cannot be split. One with this much to spare is worth more in use than held through a back-off. */
const SURPLUS_CPUS_MILLI = 1000;

/** What the earmarks of one role keep. */
export interface Kept {
  readonly role: string;
  readonly earmarks: readonly Earmark[];
  readonly offerIds: readonly string[];
  readonly access: Access;
}

type RoomOf = (totals: ResourceTotals) => Room;

/** Takes each offer that brings the needs nearer. `missing` sums the shares that are still lacking. */
function gather(
  needs: readonly Need[],
  offers: readonly HeldOffer[],
  roomOf: RoomOf,
): { ids: string[]; room: Room; missing: number } {
  const missingIn = (totals: ResourceTotals): number =>
    needs
      .flatMap((need) => roomOf(totals).shortages(need))
      .reduce((sum, { needed, available }) => sum + 1 - available / needed, 0);
  const ids: string[] = [];
  let totals = NO_RESOURCES;
  let missing = missingIn(totals);
  for (const { id, resources } of offers) {
    if (missing === 0) break;
    const more = addTotals(totals, resources);
    const stillMissing = missingIn(more);
    if (stillMissing >= missing) continue;
    ids.push(id);
    [totals, missing] = [more, stillMissing];
  }
  return { ids, room: roomOf(totals), missing };
}

/** An ACCEPT can join only offers of one role, so a job that may use any must settle on one. */
function nearestRole(
  { agent, template, role }: Earmark,
  held: readonly HeldOffer[],
  roomOf: RoomOf,
): string | undefined {
  let best: { role: string; missing: number } | undefined;
  for (const one of new Set(held.map((offer) => offer.role))) {
    if (agent.info.holdings.byRole.size > 0 && agent.whenEmpty(one).countFits(template.need) === 0) continue;
    const { missing } = gather(
      [template.need],
      held.filter((offer) => offer.role === one),
      roomOf,
    );
    if (!best || missing < best.missing || (missing === best.missing && one === role)) best = { role: one, missing };
  }
  return best?.role;
}

/** Also tells each earmark what is kept for it. */
export function keepOffers(all: readonly Earmark[], held: readonly HeldOffer[], roomOf: RoomOf): Kept[] {
  for (const earmark of all) {
    const role = earmark.template.role ?? earmark.fixedRole ?? nearestRole(earmark, held, roomOf);
    Object.assign(earmark, { role, offerIds: [], isCovered: false });
  }
  const kept = [...new Set(all.flatMap(({ role }) => role ?? []))].map((role): Kept => {
    const earmarks = all.filter((earmark) => earmark.role === role);
    const needs = needsOfAll(earmarks);
    const {
      ids: offerIds,
      room,
      missing,
    } = gather(
      needs,
      held.filter((offer) => offer.role === role),
      roomOf,
    );
    for (const earmark of earmarks) Object.assign(earmark, { offerIds, isCovered: missing === 0 });
    room.take(needs[0], 1);
    const hasSurplus = missing === 0 && room.scalarMilli('cpus') >= SURPLUS_CPUS_MILLI;
    const access = hasSurplus && earmarks.every(({ sharesSurplus }) => sharesSurplus) ? 'surplus' : 'earmarked';
    return { role, earmarks, offerIds, access };
  });
  const short = all.filter(({ isSealed, isCovered }) => isSealed && !isCovered);
  if (short.length === 0) return kept;
  // Mesos may offer the victims' room to another role. Such offers are left to expire, so that it comes round.
  const isOfOtherRole = ({ role }: { role: string }): boolean => short.every((earmark) => earmark.role !== role);
  const closed = [...new Set(held.filter(isOfOtherRole).map(({ role }) => role))].map((role): Kept => {
    const offerIds = held.filter((offer) => offer.role === role).map(({ id }) => id);
    return { role, earmarks: short, offerIds, access: 'closed' };
  });
  return [...kept.filter((one) => !isOfOtherRole(one)), ...closed];
}
