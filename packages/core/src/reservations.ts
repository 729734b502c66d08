import type { v1 } from '@paceline/mesos/codec';

export interface ReservationOptions {
  /**
   * A reservation with labels belongs to whoever made it. It is used and counted only if one of its labels is listed
   * here, as `KEY` or `KEY=VALUE`.
   */
  readonly reservationLabels?: readonly string[] | undefined;
}

/** One of the two parts of any resources: those that are reserved for some role, and the rest. */
export type ResourcePart = 'reserved' | 'unreserved';

export const RESOURCE_PARTS: readonly ResourcePart[] = ['reserved', 'unreserved'];

export function reservedRoleOf({ reservations, role }: v1.Resource.$Properties): string | undefined {
  return reservations?.at(-1)?.role ?? (role && role !== '*' ? role : undefined);
}

/** Of a refined reservation, the narrowest level that has labels says whose it is. */
export function isReservedForOthers(resource: v1.Resource.$Properties, options?: ReservationOptions): boolean {
  const labels = (resource.reservations?.findLast(hasLabels) ?? resource.reservation)?.labels?.labels;
  if (!labels?.length) return false;
  const listed = options?.reservationLabels ?? [];
  return !labels.some(({ key, value }) => listed.includes(key) || listed.includes(`${key}=${value ?? ''}`));
}

function hasLabels({ labels }: v1.Resource.ReservationInfo.$Properties): boolean {
  return Boolean(labels?.labels?.length);
}
