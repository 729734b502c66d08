// The rules for operations on reservations and volumes, but for whether the resources are at hand.
import { v1 } from '@paceline/mesos/codec';
import { recast, resourcesOf, withoutVolume, withReservations } from '../resources/conversions.js';
import { describePool } from '../resources/format.js';
import { DYNAMIC, kindOf, reservationKey, reservationsOf } from '../resources/kind.js';
import { amountOf, Pool, thousandthsOf } from '../resources/pool.js';
import { OperationType, sent, type Operation, type Resource } from '../wire/messages.js';
import { within } from './names.js';
import { allocationRoleOf, resourcesProblem, volumeProblem } from './resource.js';

export interface Requester {
  /** The role that the offers were made to. An operator has none. */
  readonly role?: string | undefined;
  readonly principal?: string | undefined;
  readonly canShare: boolean;
  /** Everything on the agent. */
  readonly total: Pool;
  /** Whether a task or an executor has it. */
  isInUse(volume: Pool): boolean;
}

type Rule = (resources: readonly Resource[], requester: Requester, operation: Operation) => string | undefined;

const RULES: Partial<Record<OperationType, Rule>> = {
  [OperationType.RESERVE]: reserveProblem,
  [OperationType.UNRESERVE]: (resources) => firstOf(resources, unreserveProblem),
  [OperationType.CREATE]: createProblem,
  [OperationType.DESTROY]: destroyProblem,
  [OperationType.GROW_VOLUME]: growProblem,
  [OperationType.SHRINK_VOLUME]: shrinkProblem,
};

export function operationSyntaxProblem(operation: Operation): string | undefined {
  return resourcesProblem(resourcesOf(operation)) ?? resourcesProblem(operation.reserve?.source);
}

/** The syntax must be valid. */
export function operationProblem(operation: Operation, requester: Requester): string | undefined {
  const rule = RULES[operation.type ?? OperationType.UNKNOWN];
  if (!rule) return 'The agent has no resource provider';
  const resources = resourcesOf(operation);
  if (resources.length === 0) return 'The operation names no resources';
  return within('Invalid resources', firstOf(resources, meaningProblem)) ?? rule(resources, requester, operation);
}

function firstOf(
  resources: readonly Resource[],
  problemOf: (resource: Resource) => string | undefined,
): string | undefined {
  return resources.map(problemOf).find(Boolean);
}

function describe(resource: Resource): string {
  return describePool(new Pool([amountOf(resource)]));
}

function isDynamic(resource: Resource): boolean {
  return reservationsOf(resource).at(-1)?.type === DYNAMIC;
}

function meaningProblem(resource: Resource): string | undefined {
  if (resource.name === 'gpus' && amountOf(resource).thousandths % 1000 !== 0) {
    return "Invalid 'gpus' resource: The 'gpus' resource must be an unsigned integer";
  }
  if (resource.revocable && isDynamic(resource)) {
    return `Invalid ReservationInfo: Dynamically reserved resource ${describe(resource)} cannot be created from revocable resources`;
  }
  return within('Invalid DiskInfo', volumeProblem(resource));
}

function reserveProblem(
  resources: readonly Resource[],
  requester: Requester,
  operation: Operation,
): string | undefined {
  const source = operation.reserve?.source ?? [];
  return (
    (source.length > 0 ? updateProblem(source, resources, requester) : undefined) ??
    firstOf(resources, (resource) => reservationProblem(resource, requester))
  );
}

/** With a `source`, an operator moves resources from one reservation to another. */
function updateProblem(
  source: readonly Resource[],
  target: readonly Resource[],
  { role }: Requester,
): string | undefined {
  if (role !== undefined) return 'Reservation updates are not yet implemented for the scheduler API.';
  const isMixed = (resources: readonly Resource[]): boolean =>
    new Set(resources.map((resource) => reservationsOf(resource).map(reservationKey).join())).size > 1;
  if (isMixed(source) || isMixed(target)) return 'Mixed reservations are not supported';
  const unreserved = (resource: Resource): Resource => withReservations(resource, []);
  return recast(source, unreserved).equals(recast(target, unreserved))
    ? undefined
    : 'Source and target resources should refer to identical resource quantities';
}

function reservationProblem(resource: Resource, { role, principal }: Requester): string | undefined {
  const last = reservationsOf(resource).at(-1);
  if (last?.type !== DYNAMIC) return `Resource ${describe(resource)} is not dynamically reserved`;
  if (principal !== undefined && last.principal !== principal) {
    return typeof last.principal === 'string'
      ? `A reserve operation was attempted by authenticated principal '${principal}', which does not match a reserved resource in the request with principal '${last.principal}'`
      : `A reserve operation was attempted by principal '${principal}', but there is a reserved resource in the request with no principal set`;
  }
  if (role === undefined) {
    return resource.allocation_info
      ? 'A reserve operation was attempted with an allocated resource, but the operator API only allows reservations to be made to unallocated resources'
      : undefined;
  }
  const allocatedTo = allocationRoleOf(resource, role);
  return allocatedTo === last.role
    ? undefined
    : `A reserve operation was attempted for a resource with role '${last.role ?? ''}', but the resource was allocated to role '${allocatedTo}'`;
}

function unreserveProblem(resource: Resource): string | undefined {
  if (!isDynamic(resource)) return `Resource ${describe(resource)} is not dynamically reserved`;
  return resource.disk?.persistence
    ? `A dynamically reserved persistent volume ${describe(resource)} cannot be unreserved directly. Please destroy the persistent volume first then unreserve the resource`
    : undefined;
}

function persistenceProblem(resource: Resource): string | undefined {
  const { disk } = resource;
  if (!disk) return `Not a persistent volume: Resource ${describe(resource)} does not have DiskInfo`;
  if (!disk.persistence) return "Not a persistent volume: 'persistence' is not set in DiskInfo";
  return disk.volume?.mode === v1.Volume.Mode.RO
    ? 'Not a persistent volume: Read-only persistent volume not supported'
    : undefined;
}

function createProblem(volumes: readonly Resource[], requester: Requester): string | undefined {
  return (
    firstOf(volumes, persistenceProblem) ??
    uniquenessProblem(volumes, requester.total) ??
    firstOf(volumes, (volume) => creatorProblem(volume, requester))
  );
}

/** An id is unique within one role of one agent. */
function uniquenessProblem(volumes: readonly Resource[], total: Pool): string | undefined {
  const seen = new Set<string>();
  for (const { kind, thousandths } of [...total.amounts, ...volumes.map(amountOf)]) {
    const id = kind.disk?.persistence?.id;
    if (id === undefined || thousandths === 0) continue;
    const key = JSON.stringify([kind.role, id]);
    if (seen.has(key)) return `Persistence ID '${id}' is not unique`;
    seen.add(key);
  }
  return undefined;
}

function creatorProblem(volume: Resource, { principal, canShare }: Requester): string | undefined {
  if (volume.shared && !canShare) {
    return `Create volume operation for '${describe(volume)}' has been attempted by a framework with no SHARED_RESOURCES capability`;
  }
  const named = volume.disk?.persistence ? sent(volume.disk.persistence, 'principal') : undefined;
  if (principal === undefined || named === principal) return undefined;
  return named === undefined
    ? `Create volume operation attempted by principal '${principal}', but there is a volume in the operation with no principal set in 'disk.persistence'`
    : `Create volume operation attempted by authenticated principal '${principal}', which does not match a volume in the operation with principal '${named}' set in 'disk.persistence'`;
}

function destroyProblem(volumes: readonly Resource[], requester: Requester): string | undefined {
  const problem = firstOf(volumes, persistenceProblem);
  if (problem) return problem;
  const pools = volumes.map((volume) => Pool.of([volume])).filter(({ amounts }) => amounts.length > 0);
  if (pools.length === 0 || !pools.every((pool) => requester.total.contains(pool))) {
    return 'Persistent volumes not found';
  }
  return pools.some((pool) => requester.isInUse(pool)) ? 'Persistent volumes in use' : undefined;
}

function growProblem(resources: readonly Resource[]): string | undefined {
  const [volume, addition] = resources as [Resource, Resource];
  const added = amountOf(addition);
  if (added.thousandths <= 0) return "The size of 'GrowVolume.addition' field must be greater than zero";
  if (volume.shared) return 'Growing a shared persistent volume is not supported';
  const isAddable = added.kind.key === kindOf(withoutVolume(volume)).key && !added.kind.isIndivisible;
  return (
    persistenceProblem(volume) ??
    (isAddable ? undefined : "Incompatible resources in the 'GrowVolume.volume' and 'GrowVolume.addition' fields")
  );
}

function shrinkProblem(
  resources: readonly Resource[],
  _requester: Requester,
  operation: Operation,
): string | undefined {
  const [volume] = resources as [Resource];
  const subtracted = thousandthsOf(operation.shrink_volume?.subtract.value ?? 0);
  if (!(subtracted > 0)) return "Value of 'ShrinkVolume.subtract' must be greater than zero";
  if (amountOf(volume).thousandths <= subtracted) {
    return "Value of 'ShrinkVolume.subtract' must be smaller than the size of 'ShrinkVolume.volume'";
  }
  if (kindOf(withoutVolume(volume)).isIndivisible) return 'Shrinking a volume on a MOUNT disk is not supported';
  return volume.shared ? 'Shrinking a shared persistent volume is not supported' : persistenceProblem(volume);
}
