// Reservations and volumes, which turn some resources into others.
import { v1 } from '@paceline/mesos/codec';
import { resourcesProblem, volumeProblem } from '../validation/resource.js';
import type { Operation, Resource } from '../wire/messages.js';
import { DYNAMIC, isAllocatableTo, kindOf, reservationsOf } from './kind.js';
import { amountOf, Pool } from './pool.js';

const { RESERVE, UNRESERVE, CREATE, DESTROY } = v1.Offer.Operation.Type;

export interface Conversion {
  readonly consumed: Pool;
  readonly produced: Pool;
}

export interface Requester {
  /** The role that the offers were made to. An operator has none. */
  readonly role?: string | undefined;
  readonly principal?: string | undefined;
  /** Everything on the agent. */
  readonly total: Pool;
}

/** What the operation would do, or why it is invalid. */
export function conversionOf(operation: Operation, requester: Requester): Conversion | string {
  const { type, reserve, unreserve, create, destroy } = operation;
  const isReservation = type === RESERVE || type === UNRESERVE;
  if (!isReservation && type !== CREATE && type !== DESTROY) return 'The fake master does not support this operation';
  const isMaking = type === RESERVE || type === CREATE;
  const named = isReservation ? (isMaking ? reserve : unreserve)?.resources : (isMaking ? create : destroy)?.volumes;
  if (!named?.length) return 'The operation names no resources';

  const invalid = resourcesProblem(named);
  if (invalid) return `Invalid resources: ${invalid}`;
  const bare = new Pool();
  for (const resource of named) {
    const problem = isReservation
      ? reservationProblem(resource, isMaking, requester)
      : persistenceProblem(resource, isMaking, requester);
    if (problem) return problem;
    const kind = kindOf(isReservation ? withoutLastReservation(resource) : withoutVolume(resource));
    bare.addAmount({ ...amountOf(resource), kind });
  }
  const made = Pool.of(named);
  return isMaking ? { consumed: bare, produced: made } : { consumed: made, produced: bare };
}

function reservationProblem(resource: Resource, isMaking: boolean, { role, principal }: Requester): string | undefined {
  const kind = kindOf(resource);
  const last = kind.reservations.at(-1);
  if (last?.type !== DYNAMIC) return `Resource ${kind.name} is not dynamically reserved`;
  if (kind.disk?.persistence) return 'A persistent volume cannot change its reservation';
  if (!isMaking) return undefined;
  if (kind.isRevocable) return 'A reservation cannot be created from revocable resources';
  if (principal !== undefined && last.principal !== principal) {
    return `A reserve operation was attempted by principal '${principal}' for a reservation of another`;
  }
  if (role !== undefined && (kind.role !== role || !isAllocatableTo(kind, role))) {
    return `A reserve operation was attempted for a resource with role '${kind.role ?? '*'}', but the resource was allocated to role '${role}'`;
  }
  return undefined;
}

function persistenceProblem(resource: Resource, isMaking: boolean, { total }: Requester): string | undefined {
  const id = resource.disk?.persistence?.id;
  if (id === undefined) return 'Not a persistent volume';
  const { role } = kindOf(resource);
  const isTaken = total.amounts.some(({ kind }) => kind.role === role && kind.disk?.persistence?.id === id);
  return isMaking && isTaken ? `Persistence ID '${id}' is not unique` : volumeProblem(resource);
}

function withoutLastReservation(resource: Resource): Resource {
  const { name, type, disk, provider_id } = resource;
  return { name, type, disk, provider_id, reservations: reservationsOf(resource).slice(0, -1) };
}

function withoutVolume(resource: Resource): Resource {
  const { name, type, disk, provider_id } = resource;
  const reservations = reservationsOf(resource);
  return { name, type, provider_id, reservations, disk: disk?.source && { source: disk.source } };
}
