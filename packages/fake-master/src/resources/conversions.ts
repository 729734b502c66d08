// What operations on reservations and volumes do: each turns some resources into others.
import { OperationType, type Operation, type Resource } from '../wire/messages.js';
import { kindOf, reservationsOf } from './kind.js';
import { amountOf, Pool } from './pool.js';

export interface Conversion {
  readonly consumed: Pool;
  readonly produced: Pool;
}

/** The operation must be valid. */
export function conversionOf(operation: Operation): Conversion {
  const { type, reserve, grow_volume: grow, shrink_volume: shrink } = operation;
  const named = resourcesOf(operation);
  if (type === OperationType.RESERVE) {
    const consumed = reserve?.source?.length ? Pool.of(reserve.source) : recast(named, withoutLastReservation);
    return { consumed, produced: Pool.of(named) };
  }
  if (type === OperationType.CREATE) return { consumed: recast(named, withoutVolume), produced: Pool.of(named) };
  if (type === OperationType.GROW_VOLUME && grow) {
    return { consumed: Pool.of(named), produced: recast(named, () => grow.volume) };
  }
  if (type === OperationType.SHRINK_VOLUME && shrink) {
    const { volume, subtract } = shrink;
    const [whole, freed] = [amountOf(volume), amountOf({ ...withoutVolume(volume), scalar: subtract })];
    const shrunk = { ...whole, thousandths: whole.thousandths - freed.thousandths };
    return { consumed: new Pool([whole]), produced: new Pool([shrunk, freed]) };
  }
  // These go one resource at a time, so the second may consume what the first produced.
  const [consumed, produced] = [new Pool(), new Pool()];
  for (const resource of named) {
    const taken = Pool.of([resource]);
    consumed.add(taken.copy().subtract(produced));
    produced.subtract(taken);
    produced.add(recast([resource], type === OperationType.DESTROY ? withoutVolume : withoutLastReservation));
  }
  return { consumed, produced };
}

/** The resources that an operation names, if it is one that converts any. */
export function resourcesOf(operation: Operation): readonly Resource[] {
  const { type, reserve, unreserve, create, destroy, grow_volume: grow, shrink_volume: shrink } = operation;
  if (type === OperationType.RESERVE) return reserve?.resources ?? [];
  if (type === OperationType.UNRESERVE) return unreserve?.resources ?? [];
  if (type === OperationType.CREATE) return create?.volumes ?? [];
  if (type === OperationType.DESTROY) return destroy?.volumes ?? [];
  if (type === OperationType.GROW_VOLUME && grow) return [grow.volume, grow.addition];
  return type === OperationType.SHRINK_VOLUME && shrink ? [shrink.volume] : [];
}

/** The same quantities, each of the kind of the resource that `change` returns. */
export function recast(resources: readonly Resource[], change: (resource: Resource) => Resource): Pool {
  const pool = new Pool();
  for (const resource of resources) pool.addAmount({ ...amountOf(resource), kind: kindOf(change(resource)) });
  return pool;
}

export function withReservations(resource: Resource, reservations: Resource['reservations']): Resource {
  const { name, type, disk, shared, provider_id } = resource;
  return { name, type, disk, shared, provider_id, reservations };
}

function withoutLastReservation(resource: Resource): Resource {
  return withReservations(resource, reservationsOf(resource).slice(0, -1));
}

export function withoutVolume(resource: Resource): Resource {
  const { name, type, disk, provider_id } = resource;
  const reservations = reservationsOf(resource);
  return { name, type, provider_id, reservations, disk: disk?.source && { source: disk.source } };
}
