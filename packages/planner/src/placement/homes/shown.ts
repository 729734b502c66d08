// What offers, or the master's list of agents, show of our volumes and reservations.
import { equalLabels, FRAMEWORK_LABEL, VOLUME_LABEL, type Labels, type Storage } from '@paceline/core';
import type { Amounts, VolumeRecord } from '../../records/volumes.js';
import { NOTHING, plus } from '../../volumes/amounts.js';

export function labelsFor({ id, frameworkId }: Pick<VolumeRecord, 'id' | 'frameworkId'>): Labels {
  return { [FRAMEWORK_LABEL]: frameworkId, [VOLUME_LABEL]: id };
}

/** A volume on disk that the agent sets aside for the role has no labels. */
export function isVolumeOf(record: VolumeRecord, { id, labels }: Storage['volumes'][number]): boolean {
  return id === record.id && (equalLabels(labels, {}) || equalLabels(labels, labelsFor(record)));
}

export function showsVolume(all: readonly Storage[], record: VolumeRecord): boolean {
  return all.some(({ volumes }) => volumes.some((volume) => isVolumeOf(record, volume)));
}

/** The scalars under the volume's label. */
export function reservedIn(all: readonly Storage[], record: VolumeRecord): Amounts {
  return all
    .flatMap(({ reservations }) => reservations)
    .filter(({ labels }) => equalLabels(labels, labelsFor(record)))
    .reduce((sum, { scalarsMilli }) => plus(sum, Object.fromEntries(scalarsMilli)), NOTHING);
}

/** The labels of ours, or of another Paceline, on what is reserved and holds no volume. */
export function labelledIn({ reservations, disks }: Storage): Pick<VolumeRecord, 'id' | 'frameworkId'>[] {
  return [...reservations, ...disks].flatMap(({ labels: { [VOLUME_LABEL]: id, [FRAMEWORK_LABEL]: frameworkId } }) =>
    id && frameworkId ? { id, frameworkId } : [],
  );
}
