// A volume's id is `<job>.<instance>.<name>.<run>_<count>-<pool>-<framework>`, of which the last two are hashes.
// It alone tells whose a volume is if the disk has no labels or the store has no record.
import { hash } from 'node:crypto';
import type { VolumeRecord } from '../records/volumes.js';

export type VolumeOwner = Pick<VolumeRecord, 'job' | 'instance' | 'name'>;

const ID =
  /^(?<job>.+)\.(?<instance>\d+)\.(?<name>[\w-]+)\.(?<run>[\da-z]+)_(?<count>[\da-z]+)-(?<pool>\w+)-(?<framework>\w+)$/;

const partsOf = (id: string): Partial<Record<string, string>> => ID.exec(id)?.groups ?? {};
const markOf = (text: string): string => hash('sha256', text).slice(0, 8);

export const serialOf = (run: number, count: number): string => `${run.toString(36)}_${count.toString(36)}`;

export function volumeIdOf(owner: VolumeOwner, serial: string, pool: string, frameworkId: string): string {
  return `${owner.job}.${owner.instance}.${owner.name}.${serial}-${markOf(pool)}-${markOf(frameworkId)}`;
}

/** Undefined unless this framework made the id. */
export function ownerInId(id: string, frameworkId: string): VolumeOwner | undefined {
  const { job, instance, name, framework } = partsOf(id);
  return job && name && framework === markOf(frameworkId) ? { job, instance: Number(instance), name } : undefined;
}

export const isOfPool = (id: string, pool: string): boolean => partsOf(id).pool === markOf(pool);

export function newestFirst(a: string, b: string): number {
  const numberIn = (id: string, part: string): number => parseInt(partsOf(id)[part] ?? '0', 36);
  return numberIn(b, 'run') - numberIn(a, 'run') || numberIn(b, 'count') - numberIn(a, 'count');
}
