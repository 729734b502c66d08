import type { v1 } from '@paceline/mesos/codec';
import { coversRanges, mergeRanges, type Range } from './ranges.js';
import {
  isReservedForOthers,
  reservedRoleOf,
  RESOURCE_PARTS,
  type ReservationOptions,
  type ResourcePart,
} from './reservations.js';

/** What plain tasks can use of some resources, reserved or not. Scalars are in thousandths. */
export interface ResourceTotals {
  readonly scalarsMilli: ReadonlyMap<string, number>;
  /** Kept apart, because only tasks that opt in may use them. */
  readonly revocableCpusMilli: number;
  readonly ports: readonly Range[];
  /** The same resources in their two parts. It is absent if none is reserved, so read it with `partOf`. */
  readonly parts?: Readonly<Record<ResourcePart, ResourceTotals>>;
}

export const NO_RESOURCES: ResourceTotals = { scalarsMilli: new Map(), revocableCpusMilli: 0, ports: [] };

/** What a task that keeps to this part can use. Without a part, that is all of it. */
export function partOf(totals: ResourceTotals, part: ResourcePart | undefined): ResourceTotals {
  if (part === undefined) return totals;
  return totals.parts?.[part] ?? (part === 'unreserved' ? totals : NO_RESOURCES);
}

/** Mesos adds and compares scalars as whole thousandths, so three times 0.1 is exactly 0.3. */
export function toMilli(value: number): number {
  return Math.round(value * 1000);
}

/** False for volumes, special disks, shared and provider resources, others' reservations, and anything revocable but cpus. */
export function isUsableResource(resource: v1.Resource.$Properties, options?: ReservationOptions): boolean {
  if (resource.disk?.persistence || resource.disk?.source || resource.shared || resource.provider_id) return false;
  return (!resource.revocable || resource.name === 'cpus') && !isReservedForOthers(resource, options);
}

export function rangesOf(ranges: v1.Value.Ranges.$Properties | null | undefined): Range[] {
  return ranges?.range?.map(({ begin, end }): Range => [toNumber(begin), toNumber(end)]) ?? [];
}

function toNumber(value: v1.Value.Range.$Properties['begin']): number {
  return typeof value === 'number' ? value : value.toNumber();
}

export function totalResources(
  resources: readonly v1.Resource.$Properties[],
  options?: ReservationOptions,
): ResourceTotals {
  const whole = sumOf(resources, options);
  if (!resources.some(reservedRoleOf)) return whole;
  const reserved = sumOf(resources.filter(reservedRoleOf), options);
  if (coversTotals(NO_RESOURCES, reserved)) return whole;
  const others = resources.filter((resource) => !reservedRoleOf(resource));
  return { ...whole, parts: { reserved, unreserved: sumOf(others, options) } };
}

function sumOf(resources: readonly v1.Resource.$Properties[], options: ReservationOptions | undefined): ResourceTotals {
  const scalarsMilli = new Map<string, number>();
  let revocableCpusMilli = 0;
  let ports: Range[] = [];
  for (const resource of resources) {
    if (!isUsableResource(resource, options)) continue;
    if (resource.scalar) {
      const milli = toMilli(resource.scalar.value);
      if (resource.revocable) revocableCpusMilli += milli;
      else scalarsMilli.set(resource.name, (scalarsMilli.get(resource.name) ?? 0) + milli);
    } else if (resource.name === 'ports') {
      ports = ports.concat(rangesOf(resource.ranges));
    }
  }
  return { scalarsMilli, revocableCpusMilli, ports: mergeRanges(ports) };
}

/** `known` and the ports among the resources, usable or not. It is `known` itself if they add none. */
export function withPortsOf(known: readonly Range[], resources: readonly v1.Resource.$Properties[]): readonly Range[] {
  let all = known;
  for (const resource of resources) {
    if (resource.name !== 'ports') continue;
    const ranges = rangesOf(resource.ranges);
    if (!coversRanges(all, ranges)) all = mergeRanges(all.concat(ranges));
  }
  return all;
}

function combine(a: ResourceTotals, b: ResourceTotals, join: (a: number, b: number) => number): ResourceTotals {
  const scalarsMilli = new Map(a.scalarsMilli);
  for (const [name, milli] of b.scalarsMilli) scalarsMilli.set(name, join(scalarsMilli.get(name) ?? 0, milli));
  const whole = {
    scalarsMilli,
    revocableCpusMilli: join(a.revocableCpusMilli, b.revocableCpusMilli),
    ports: mergeRanges(a.ports.concat(b.ports)),
  };
  if (!a.parts && !b.parts) return whole;
  const combined = (part: ResourcePart): ResourceTotals => combine(partOf(a, part), partOf(b, part), join);
  return { ...whole, parts: { reserved: combined('reserved'), unreserved: combined('unreserved') } };
}

export function addTotals(a: ResourceTotals, b: ResourceTotals): ResourceTotals {
  return a === NO_RESOURCES ? b : combine(a, b, (x, y) => x + y);
}

/** The least that holds each of the two. */
export function largerTotals(a: ResourceTotals, b: ResourceTotals): ResourceTotals {
  return combine(a, b, Math.max);
}

/** Whether `a` has at least as much of everything as `b`, in all and in each part. */
export function coversTotals(a: ResourceTotals, b: ResourceTotals): boolean {
  for (const [name, milli] of b.scalarsMilli) if ((a.scalarsMilli.get(name) ?? 0) < milli) return false;
  if (a.revocableCpusMilli < b.revocableCpusMilli || !coversRanges(a.ports, b.ports)) return false;
  return (!a.parts && !b.parts) || RESOURCE_PARTS.every((part) => coversTotals(partOf(a, part), partOf(b, part)));
}
