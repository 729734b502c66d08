import type { v1 } from '@paceline/mesos/codec';
import { reservedRoleOf, type ReservationOptions } from './reservations.js';
import {
  addTotals,
  coversTotals,
  largerTotals,
  NO_RESOURCES,
  totalResources,
  type ResourceTotals,
} from './resources.js';

/** What plain tasks can use of an agent's resources, by whom it is reserved for. */
export interface Holdings {
  readonly unreserved: ResourceTotals;
  readonly byRole: ReadonlyMap<string, ResourceTotals>;
}

export const NO_HOLDINGS: Holdings = { unreserved: NO_RESOURCES, byRole: new Map() };

export function holdingsOf(resources: readonly v1.Resource.$Properties[], options: ReservationOptions): Holdings {
  return { unreserved: totalReservedFor(undefined, resources, options), byRole: reservationsIn(resources, options) };
}

export function reservationsIn(
  resources: readonly v1.Resource.$Properties[],
  options: ReservationOptions,
): Holdings['byRole'] {
  const byRole = new Map<string, ResourceTotals>();
  for (const resource of resources) {
    const role = reservedRoleOf(resource);
    if (role !== undefined && !byRole.has(role)) byRole.set(role, totalReservedFor(role, resources, options));
  }
  return byRole;
}

function totalReservedFor(
  role: string | undefined,
  resources: readonly v1.Resource.$Properties[],
  options: ReservationOptions,
): ResourceTotals {
  return totalResources(
    resources.filter((resource) => reservedRoleOf(resource) === role),
    options,
  );
}

/** What a framework with these roles can be offered: a reservation serves its role and those below it. */
export function capacityFor({ unreserved, byRole }: Holdings, roles: readonly string[] | undefined): ResourceTotals {
  let capacity = unreserved;
  for (const [owner, totals] of byRole) {
    if (roles?.some((role) => `${role}/`.startsWith(`${owner}/`)) ?? true) capacity = addTotals(capacity, totals);
  }
  return capacity;
}

/** `known` with at least these reservations. It is `known` itself if they add nothing. */
export function withReservations(known: Holdings, seen: Holdings['byRole']): Holdings {
  const grown = [...seen].flatMap(([role, totals]) => {
    const before = known.byRole.get(role) ?? NO_RESOURCES;
    return coversTotals(before, totals) ? [] : [[role, largerTotals(before, totals)] as const];
  });
  return grown.length === 0 ? known : { ...known, byRole: new Map([...known.byRole, ...grown]) };
}

/** Revocable cpus are left out, since their estimate changes all the time. */
export function haveEqualScalars(a: Holdings, b: Holdings): boolean {
  const textOf = ({ unreserved, byRole }: Holdings): string =>
    JSON.stringify([['', unreserved] as const, ...byRole].map(([role, { scalarsMilli }]) => [role, [...scalarsMilli]]));
  return textOf(a) === textOf(b);
}
