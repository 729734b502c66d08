import { toMilli } from '@paceline/core';
import { policyOf, type JobSpec, type VolumeSpec } from '@paceline/jobspec';
import type { Need } from '@paceline/taskbuilder';

const NO_VOLUMES: readonly VolumeSpec[] = [];

export function volumesOf(spec: JobSpec): readonly VolumeSpec[] {
  return (spec.persistentVolumes && policyOf(spec).persistentVolumes) ?? NO_VOLUMES;
}

/** Path and mount disks are no part of an agent's `disk`, so they are matched apart. */
export function withRootDisk(need: Need, volumes: readonly VolumeSpec[]): Need {
  let milli = 0;
  for (const { type, size } of volumes) if (type === 'root') milli += toMilli(size);
  if (milli === 0) return need;
  milli += need.scalarsMilli.find(({ name }) => name === 'disk')?.milli ?? 0;
  const others = need.scalarsMilli.filter(({ name }) => name !== 'disk');
  return { ...need, scalarsMilli: [...others, { name: 'disk', milli }] };
}
