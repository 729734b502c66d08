import { v1 } from '@paceline/mesos/codec';
import { sent, type Resource, type ValueType } from '../wire/messages.js';
import { hashOf, spanOf } from '../wire/spans.js';

export type Reservation = v1.Resource.ReservationInfo.$Properties;
export const { STATIC, DYNAMIC } = v1.Resource.ReservationInfo.Type;
const { MOUNT, BLOCK, RAW } = v1.Resource.DiskInfo.Source.Type;
const MAX_CACHED_KINDS = 200;

/** Everything about a resource but its quantity. Resources are interchangeable when their keys are equal. */
export interface Kind {
  readonly key: string;
  /** Tells most kinds apart without comparing text. */
  readonly keyHash: number;
  readonly name: string;
  readonly type: ValueType;
  readonly reservations: readonly Reservation[];
  /** Whom it is reserved for. */
  readonly role: string | undefined;
  readonly isRevocable: boolean;
  readonly isShared: boolean;
  readonly isIndivisible: boolean;
  readonly disk: v1.Resource.DiskInfo.$Properties | undefined;
  readonly providerId: string | undefined;
}

/** Nearly every resource is one of a few simple kinds, which are then made once. They are listed by name. */
const simpleKinds = new Map<string, Kind[]>();
let simpleKindCount = 0;

export function kindOf(resource: Resource): Kind {
  const { name, type, disk, revocable, shared, provider_id } = resource;
  const reservations = reservationsOf(resource);
  if ((disk ?? revocable ?? shared ?? provider_id) || reservations.some(({ labels }) => labels))
    return makeKind(resource);
  const cached = simpleKinds.get(name)?.find((kind) => kind.type === type && areSame(kind.reservations, reservations));
  if (cached) return cached;
  if (simpleKindCount++ % MAX_CACHED_KINDS === 0) simpleKinds.clear();
  const kind = makeKind(resource);
  simpleKinds.set(name, [...(simpleKinds.get(name) ?? []), kind]);
  return kind;
}

function areSame(left: readonly Reservation[], right: readonly Reservation[]): boolean {
  return (
    left.length === right.length &&
    left.every(({ type, role, principal }, index) => {
      const other = right[index] as Reservation;
      return type === other.type && role === other.role && principal === other.principal;
    })
  );
}

export function isPlain({ role, reservation, reservations, disk, revocable, shared, provider_id }: Resource): boolean {
  return (role ?? '*') === '*' && !reservations?.length && !(reservation ?? disk ?? revocable ?? shared ?? provider_id);
}

/** Reads either of Mesos' two formats. */
export function reservationsOf(resource: Resource): Reservation[] {
  const copy = (from: Reservation, type: Reservation['type'], role: Reservation['role']): Reservation => ({
    type,
    role,
    principal: sent(from, 'principal'),
    labels: from.labels,
  });
  if (resource.reservations?.length) return resource.reservations.map((each) => copy(each, each.type, each.role));
  if ((resource.role ?? '*') === '*') return [];
  return [copy(resource.reservation ?? {}, resource.reservation ? DYNAMIC : STATIC, resource.role)];
}

export function reservationKey({ type, role, principal, labels }: Reservation): string {
  const pairs = labels?.labels?.map((label) => JSON.stringify([label.key, sent(label, 'value')])).sort();
  return JSON.stringify([type, role, principal, pairs]);
}

/** The plain way. */
export function makeKind(resource: Resource): Kind {
  const { name, type } = resource;
  const reservations = reservationsOf(resource);
  const disk = resource.disk ?? undefined;
  const source = disk?.source;
  const providerId = resource.provider_id?.value;
  const isRevocable = Boolean(resource.revocable);
  const isShared = Boolean(resource.shared);
  const isDevice =
    source?.type === MOUNT || source?.type === BLOCK || (source?.type === RAW && sent(source, 'id') !== undefined);
  // Where a volume is mounted is the task's choice, so it does not tell disks apart.
  const diskKey = disk && [source, disk.persistence?.id];
  const key = JSON.stringify([
    name,
    type,
    reservations.map(reservationKey),
    diskKey,
    isRevocable,
    isShared,
    providerId,
  ]);
  const { view, start, end } = spanOf(Buffer.from(key));
  return {
    key,
    keyHash: hashOf(view, start, end),
    name,
    type,
    reservations,
    role: reservations.at(-1)?.role ?? undefined,
    isRevocable,
    isShared,
    isIndivisible: isDevice || Boolean(disk?.persistence),
    disk,
    providerId,
  };
}

/** A role receives what it and its ancestors reserve. */
export function isAllocatableTo({ role: reservedFor }: Kind, role: string): boolean {
  return reservedFor === undefined || reservedFor === role || role.startsWith(`${reservedFor}/`);
}
