import type { v1 } from '@paceline/mesos/codec';

export interface ReservationOptions {
  /**
   * A reservation with labels belongs to whoever made it. It is used and counted only if one of its labels is listed
   * here, as `KEY` or `KEY=VALUE`. One that has the label `paceline_volume_id` never is.
   */
  readonly reservationLabels?: readonly string[] | undefined;
}

/** The labels of a reservation that is made for one instance and its persistent volume. */
export const FRAMEWORK_LABEL = 'paceline_framework_id';
export const VOLUME_LABEL = 'paceline_volume_id';

export type Labels = Readonly<Record<string, string>>;

/** One of the two parts of any resources: those that are reserved for some role, and the rest. */
export type ResourcePart = 'reserved' | 'unreserved';

export const RESOURCE_PARTS: readonly ResourcePart[] = ['reserved', 'unreserved'];

export function reservedRoleOf({ reservations, role }: v1.Resource.$Properties): string | undefined {
  return reservations?.at(-1)?.role ?? (role && role !== '*' ? role : undefined);
}

/** Of a refined reservation, the narrowest level that has labels says whose it is. */
function labelListOf(resource: v1.Resource.$Properties): readonly v1.Label.$Properties[] | null | undefined {
  return (resource.reservations?.findLast(hasLabels) ?? resource.reservation)?.labels?.labels;
}

/** The labels of the resource's reservation. It is empty if the resource is unreserved or statically reserved. */
export function labelsOf(resource: v1.Resource.$Properties): Labels {
  return Object.fromEntries((labelListOf(resource) ?? []).map(({ key, value }) => [key, value ?? '']));
}

export function equalLabels(a: Labels, b: Labels): boolean {
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => a[key] === b[key]);
}

export function isReservedForOthers(resource: v1.Resource.$Properties, options?: ReservationOptions): boolean {
  const labels = labelListOf(resource);
  if (!labels?.length) return false;
  // An instance must find its reservation free when it restarts, whatever labels are listed.
  if (labels.some(({ key }) => key === VOLUME_LABEL)) return true;
  const listed = options?.reservationLabels ?? [];
  return !labels.some(({ key, value }) => listed.includes(key) || listed.includes(`${key}=${value ?? ''}`));
}

function hasLabels({ labels }: v1.Resource.ReservationInfo.$Properties): boolean {
  return Boolean(labels?.labels?.length);
}
