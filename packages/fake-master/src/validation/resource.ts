import { describeKind } from '../resources/format.js';
import { DYNAMIC, isPlain, kindOf, reservationKey, reservationsOf, STATIC } from '../resources/kind.js';
import { thousandthsOf, type Pool } from '../resources/pool.js';
import { sent, ValueType, type Resource } from '../wire/messages.js';
import { idProblem, roleProblem, within } from './names.js';

const { SCALAR, RANGES, SET } = ValueType;

export function resourcesProblem(resources: readonly Resource[] | null | undefined): string | undefined {
  for (const resource of resources ?? []) {
    const problem = resourceProblem(resource);
    if (problem) return problem;
  }
  return undefined;
}

/** The syntax of one resource. */
export function resourceProblem(resource: Resource): string | undefined {
  const problem = valueProblem(resource) ?? (isPlain(resource) ? undefined : detailProblem(resource));
  if (problem === undefined) return undefined;
  const spans = resource.ranges?.range?.map(({ begin, end }) => `${begin.toString()}-${end.toString()}`);
  const value =
    resource.scalar?.value ?? (spans ? `[${spans.join(', ')}]` : `{${resource.set?.item?.join(', ') ?? ''}}`);
  return `Resource '${describeKind(kindOf(resource))}${value}' is invalid: ${problem}`;
}

function valueProblem({ name, type, scalar, ranges, set }: Resource): string | undefined {
  if (name === '') return 'Empty resource name';
  if (type === SCALAR) {
    if (!scalar || ranges || set) return 'Invalid scalar resource';
    if (!Number.isFinite(scalar.value)) return 'Invalid scalar resource: value is not finite';
    return scalar.value !== 0 && thousandthsOf(scalar.value) <= 0 ? 'Invalid scalar resource: value <= 0' : undefined;
  }
  if (type === RANGES) {
    if (!ranges || scalar || set) return 'Invalid ranges resource';
    const spans = ranges.range ?? [];
    if (spans.some(({ begin, end }) => begin.toNumber() > end.toNumber()))
      return 'Invalid ranges resource: begin > end';
    if (spans.length < 2) return undefined;
    const sorted = spans.toSorted((left, right) => left.begin.compare(right.begin));
    const isOverlapping = sorted.some(({ end }, index) => sorted[index + 1]?.begin.lessThanOrEqual(end));
    return isOverlapping ? 'Invalid ranges resource: overlapping ranges' : undefined;
  }
  if (type !== SET) return 'Unsupported resource type';
  if (!set || scalar || ranges) return 'Invalid set resource';
  return new Set(set.item).size < (set.item?.length ?? 0) ? 'Invalid set resource: duplicated elements' : undefined;
}

function detailProblem(resource: Resource): string | undefined {
  if (resource.disk && resource.name !== 'disk') return `DiskInfo should not be set for ${resource.name} resource`;
  const problem = resource.reservations?.length ? refinedFormatProblem(resource) : legacyFormatProblem(resource);
  if (problem) return problem;
  if (!resource.shared) return undefined;
  if (resource.name !== 'disk') return `Resource ${resource.name} cannot be shared`;
  return resource.disk?.persistence ? undefined : 'Only persistent volumes can be shared';
}

function legacyFormatProblem({ role, reservation }: Resource): string | undefined {
  const problem = roleProblem(role ?? '*');
  if (problem || !reservation) return problem;
  for (const field of ['type', 'role'] as const) {
    if (sent(reservation, field) === undefined) continue;
    return `'Resource.ReservationInfo.${field}' must not be set for the 'Resource.reservation' field`;
  }
  return (role ?? '*') === '*' ? 'Invalid reservation: role "*" cannot be reserved' : undefined;
}

function refinedFormatProblem(resource: Resource): string | undefined {
  const stack = resource.reservations ?? [];
  let parent: string | undefined;
  for (const reservation of stack) {
    const role = sent(reservation, 'role');
    if (!sent(reservation, 'type')) return "Invalid reservation: 'Resource.ReservationInfo.type' field must be set.";
    if (role === undefined) return "Invalid reservation: 'Resource.ReservationInfo.role' field must be set.";
    const problem = role === '*' ? 'Invalid reservation: role "*" cannot be reserved' : roleProblem(role);
    if (problem) return problem;
    if (parent !== undefined && reservation.type === STATIC) {
      return 'Invalid refined reservation: A refined reservation cannot be STATIC';
    }
    if (parent !== undefined && !role.startsWith(`${parent}/`)) {
      return `Invalid refined reservation: role '${role}' is not a refinement of '${parent}'`;
    }
    parent = role;
  }
  return within('Invalid resource format', disagreement(resource));
}

function disagreement(resource: Resource): string | undefined {
  const { name, type, reservation } = resource;
  const role = sent(resource, 'role');
  const [only, ...refinements] = reservationsOf(resource);
  if (!only || (role === undefined && !reservation)) return undefined;
  if (refinements.length > 0) {
    return "'Resource.role' and 'Resource.reservation' must not be set if there is more than one reservation";
  }
  if (role !== undefined && role !== only.role) {
    return `'Resource.role' field with '${role}' does not match the role '${only.role ?? ''}' in 'Resource.reservations'`;
  }
  if (only.type === STATIC) {
    return reservation ? "'Resource.reservation' must not be set if the single reservation is STATIC" : undefined;
  }
  const [legacy] = reservationsOf({ name, type, role, reservation });
  const agrees = reservation && legacy && reservationKey(legacy) === reservationKey(only);
  return agrees ? undefined : "'Resource.reservation' does not match the reservation in 'Resource.reservations'";
}

export function volumeProblem(resource: Resource): string | undefined {
  const { disk } = resource;
  if (!disk) return undefined;
  if (!disk.persistence) {
    if (disk.volume) return 'Non-persistent volume not supported';
    return disk.source ? undefined : 'DiskInfo is set but empty';
  }
  if (resource.revocable) return 'Persistent volumes cannot be created from revocable resources';
  if (reservationsOf(resource).length === 0) return 'Persistent volumes cannot be created from unreserved resources';
  if (!disk.volume) return "Expecting 'volume' to be set for persistent volume";
  return sent(disk.volume, 'host_path') === undefined
    ? within('Invalid persistence ID for persistent volume', idProblem(disk.persistence.id))
    : "Expecting 'host_path' to be unset for persistent volume";
}

export function allocationRoleOf({ allocation_info }: Resource, offeredTo: string): string {
  if (!allocation_info) return offeredTo;
  // Only an empty role can be the default, which spares the others the slower question of whether they were sent.
  const { role } = allocation_info;
  return (role === '' ? sent(allocation_info, 'role') : role) ?? offeredTo;
}

/** The rules for all that one task or executor uses. `pool` is the sum of `resources`. */
export function usageProblem(
  user: 'Task' | 'Executor',
  resources: readonly Resource[],
  pool: Pool,
  offeredTo: string,
): string | undefined {
  if (pool.thousandthsOf('gpus') % 1000 !== 0) {
    return `${user} uses invalid resources: Invalid 'gpus' resource: The 'gpus' resource must be an unsigned integer`;
  }
  let volumeIds: Set<string> | undefined;
  let firstRole: string | undefined;
  for (const resource of resources) {
    if (resource.disk) {
      const problem = volumeProblem(resource);
      if (problem) return `${user} uses invalid resources: Invalid DiskInfo: ${problem}`;
      const id = resource.disk.persistence?.id;
      if (id !== undefined && (volumeIds ??= new Set()).has(id)) {
        return `${user} uses duplicate persistence ID: Persistence ID '${id}' is not unique`;
      }
      if (id !== undefined) volumeIds?.add(id);
    }
    if (resource.revocable && reservationsOf(resource).at(-1)?.type === DYNAMIC) {
      return `${user} uses invalid resources: Dynamically reserved resource ${resource.name} cannot be created from revocable resources`;
    }
    const role = allocationRoleOf(resource, offeredTo);
    if (role !== (firstRole ??= role)) {
      return `Invalid ${user.toLowerCase()} resources: The resources have multiple allocation roles ('${firstRole}' and '${role}') but only one allocation role is allowed`;
    }
  }
  const mix = revocableMixProblem(pool);
  return mix && `${user} mixes revocable and non-revocable resources: ${mix}`;
}

export function revocableMixProblem({ amounts }: Pool): string | undefined {
  for (const { kind } of amounts) {
    if (kind.isRevocable && amounts.some((other) => other.kind.name === kind.name && !other.kind.isRevocable)) {
      return `Cannot use both revocable and non-revocable '${kind.name}' at the same time`;
    }
  }
  return undefined;
}
