// A volume's id is `<job>.<instance>.<name>.<serial>-<framework>`. It alone tells whose a volume on unlabelled disk is.
import { hash } from 'node:crypto';
import type { VolumeRecord } from '../records/volumes.js';

export type VolumeOwner = Pick<VolumeRecord, 'job' | 'instance' | 'name'>;

const markOf = (frameworkId: string): string => hash('sha256', frameworkId).slice(0, 8);

export function volumeIdOf({ job, instance, name }: VolumeOwner, serial: string, frameworkId: string): string {
  return `${job}.${instance}.${name}.${serial}-${markOf(frameworkId)}`;
}

/** Undefined unless this framework made the id. */
export function ownerInId(id: string, frameworkId: string): VolumeOwner | undefined {
  const [, job, instance, name, mark] = /^(.+)\.(\d+)\.([\w-]+)\.[\da-z]+-([\da-f]{8})$/.exec(id) ?? [];
  return job && name && mark === markOf(frameworkId) ? { job, instance: Number(instance), name } : undefined;
}
