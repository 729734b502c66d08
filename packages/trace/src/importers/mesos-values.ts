// Mesos' resources in the plain form of a trace. Reservations are merged.
import { rangesOf, toMilli, type Range } from '@paceline/core';
import type { v1 } from '@paceline/mesos/codec';

/** Volumes and special disks are left out, as no job can ask for them. */
export function plainResources(resources: readonly v1.Resource.$Properties[] | null | undefined): {
  resources: Record<string, number>;
  ports: Range[];
} {
  const milliByName = new Map<string, number>();
  const ports: Range[] = [];
  for (const { name, scalar, ranges, disk } of resources ?? []) {
    if (disk?.persistence || disk?.source) continue;
    if (scalar && !(scalar.value >= 0)) throw new Error('the amount of a resource is not a number');
    if (scalar) milliByName.set(name, (milliByName.get(name) ?? 0) + toMilli(scalar.value));
    else if (name === 'ports') ports.push(...rangesOf(ranges).sort((a, b) => a[0] - b[0]));
  }
  return { resources: Object.fromEntries([...milliByName].map(([name, milli]) => [name, milli / 1000])), ports };
}
