// Which of two pools goes first.
import type { Need } from '@paceline/taskbuilder';
import { milliIn, type Account, type Pool } from './pool.js';

/** What all agents have, by resource. */
export type CapacityMilli = ReadonlyMap<string, number>;

export interface Contender {
  readonly pool: Pool;
  /** Of the task that it would launch. A reservation puts it first only for a task that uses what is reserved. */
  readonly need?: Need;
  /** It is judged as if it had this many of those tasks already. */
  readonly addedTasks?: number;
}

/** Pools under their reservation go before the others. Among either, the lower `measure` goes first. */
export interface Standing {
  readonly isUnderReservation: boolean;
  readonly measure: number;
}

type UsedMilliOf = (account: Account) => number;
const usedNow: UsedMilliOf = ({ usedMilli }) => usedMilli;

/** Of the reserved resources, the largest part that is in use. Without a reservation, it is Infinity. */
export function filledOf({ reservations }: Pool, usedMilliOf = usedNow): number {
  let filled = reservations.length > 0 ? 0 : Infinity;
  for (const account of reservations) filled = Math.max(filled, usedMilliOf(account) / account.reservedMilli);
  return filled;
}

/** Of the cluster's resources, the largest part that the pool uses. */
export function dominantFractionOf({ accounts }: Pool, capacity: CapacityMilli): number {
  let fraction = 0;
  for (const { resource, usedMilli } of accounts.values())
    fraction = Math.max(fraction, usedMilli / (capacity.get(resource) ?? Infinity));
  return fraction;
}

/** The same for these tasks, together with what a pool uses of their resources. */
export function fractionOf({ scalarsMilli }: Need, tasks: number, capacity: CapacityMilli, pool?: Pool): number {
  let fraction = 0;
  for (const { name, milli } of scalarsMilli) {
    const usedMilli = pool?.accounts.get(name)?.usedMilli ?? 0;
    fraction = Math.max(fraction, (usedMilli + milli * tasks) / (capacity.get(name) ?? Infinity));
  }
  return fraction;
}

export function standingOf({ pool, need, addedTasks = 0 }: Contender, capacity: CapacityMilli): Standing {
  const filledWith = (tasks: number): number =>
    filledOf(pool, ({ resource, usedMilli }) => usedMilli + (need ? tasks * milliIn(need, resource) : 0));
  const usesReservation = need ? pool.reservesFor(need) : filledWith(0) > 0;
  // The last of the added tasks would be launched by the standing that the pool has without it.
  if (usesReservation && filledWith(Math.max(0, addedTasks - 1)) < 1)
    return { isUnderReservation: true, measure: filledWith(addedTasks) };
  const added = need ? fractionOf(need, addedTasks, capacity, pool) : 0;
  return { isUnderReservation: false, measure: Math.max(added, dominantFractionOf(pool, capacity)) / pool.share };
}

export function standsBefore(a: Standing, b: Standing): boolean {
  return a.isUnderReservation === b.isUnderReservation ? a.measure < b.measure : a.isUnderReservation;
}

/** The pool of the first one's lineage that is a sibling of one in the other's. Their two standings decide. */
export function branchOf(pool: Pool, other: Pool): Pool | undefined {
  return pool.lineage.findLast((one) => !other.isWithin(one));
}

export function goesBefore(a: Contender, b: Contender, capacity: CapacityMilli): boolean {
  const [ofA, ofB] = [branchOf(a.pool, b.pool), branchOf(b.pool, a.pool)];
  if (!ofA || !ofB) return false;
  return standsBefore(standingOf({ ...a, pool: ofA }, capacity), standingOf({ ...b, pool: ofB }, capacity));
}
