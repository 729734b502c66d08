// Mesos' resources and attributes in the plain form of a trace. Reservations are merged.
import type { v1 } from '@paceline/mesos/codec';

type Range = readonly [number, number];

function rangesOf(ranges: v1.Value.Ranges.$Properties | null | undefined): Range[] {
  return (ranges?.range ?? []).map(({ begin, end }): Range => [Number(begin), Number(end)]).sort((a, b) => a[0] - b[0]);
}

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
    if (scalar) milliByName.set(name, (milliByName.get(name) ?? 0) + Math.round(scalar.value * 1000));
    else if (name === 'ports') ports.push(...rangesOf(ranges));
  }
  return { resources: Object.fromEntries([...milliByName].map(([name, milli]) => [name, milli / 1000])), ports };
}

function attributeText({ scalar, ranges, set, text }: v1.Attribute.$Properties): string {
  if (scalar) return String(scalar.value);
  if (set) return `{${(set.item ?? []).toSorted().join(',')}}`;
  if (!ranges) return text?.value ?? '';
  const parts = rangesOf(ranges).map((range) => range.join('-'));
  return `[${parts.join(',')}]`;
}

export function plainAttributes(
  attributes: readonly v1.Attribute.$Properties[] | null | undefined,
): Record<string, string> {
  return Object.fromEntries((attributes ?? []).map((attribute) => [attribute.name, attributeText(attribute)]));
}
