// The resources that are kept for particular tasks: persistent volumes, labelled reservations and special disks.
import { v1 } from '@paceline/mesos/codec';
import { equalLabels, labelsOf, reservedRoleOf, type Labels } from './reservations.js';
import { toMilli } from './resources.js';

/** `root` is the disk of the agent's work directory. A `mount` disk cannot be split. */
export type DiskType = 'root' | 'path' | 'mount';

export interface Disk {
  readonly type: DiskType;
  /** Where a `path` or `mount` disk is on the agent. */
  readonly root: string | undefined;
  readonly sizeMiB: number;
  /** The role that it is reserved for. */
  readonly role: string | undefined;
  readonly labels: Labels;
}

export interface Volume extends Disk {
  /** The persistence id. */
  readonly id: string;
  /** Its name in the sandbox, as it was created. */
  readonly path: string;
  readonly principal: string | undefined;
}

export interface LabelledReservation {
  readonly role: string;
  readonly labels: Labels;
  /** Its `disk` is root disk that holds no volume. */
  readonly scalarsMilli: ReadonlyMap<string, number>;
}

export interface Storage {
  readonly volumes: readonly Volume[];
  readonly reservations: readonly LabelledReservation[];
  /** The space on `path` and `mount` disks that holds no volume. */
  readonly disks: readonly Disk[];
}

export const NO_STORAGE: Storage = { volumes: [], reservations: [], disks: [] };

const { PATH, MOUNT } = v1.Resource.DiskInfo.Source.Type;

/** Undefined for anything that cannot hold a volume: other resources, raw and block disks, and a provider's disks. */
export function diskTypeOf({ name, disk, provider_id }: v1.Resource.$Properties): DiskType | undefined {
  if (name !== 'disk' || provider_id) return undefined;
  if (!disk?.source) return 'root';
  if (disk.source.type === PATH) return 'path';
  return disk.source.type === MOUNT ? 'mount' : undefined;
}

/** It is `NO_STORAGE` itself if there is none among the resources. */
export function storageOf(resources: readonly v1.Resource.$Properties[]): Storage {
  if (!resources.some((resource) => resource.disk ?? reservedRoleOf(resource))) return NO_STORAGE;
  const volumes: Volume[] = [];
  const disks: Disk[] = [];
  const reservations: (LabelledReservation & { scalarsMilli: Map<string, number> })[] = [];
  for (const resource of resources) {
    const { name, scalar, disk } = resource;
    if (!scalar || resource.revocable) continue;
    const [role, labels] = [reservedRoleOf(resource), labelsOf(resource)];
    if (disk?.persistence || disk?.source) {
      const type = diskTypeOf(resource);
      if (!type) continue;
      const root = (disk.source?.path ?? disk.source?.mount)?.root || undefined;
      const space = { type, root, sizeMiB: scalar.value, role, labels };
      if (disk.persistence) {
        const { id, principal } = disk.persistence;
        volumes.push({ ...space, id, path: disk.volume?.container_path ?? '', principal: principal || undefined });
      } else disks.push(space);
    } else if (role !== undefined && !equalLabels(labels, {})) {
      let reservation = reservations.find((other) => other.role === role && equalLabels(other.labels, labels));
      if (!reservation) reservations.push((reservation = { role, labels, scalarsMilli: new Map() }));
      reservation.scalarsMilli.set(name, (reservation.scalarsMilli.get(name) ?? 0) + toMilli(scalar.value));
    }
  }
  return volumes.length + reservations.length + disks.length > 0 ? { volumes, reservations, disks } : NO_STORAGE;
}
