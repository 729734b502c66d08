import { toMilli, type DiskType } from '@paceline/core';
import { checkName, checkOneOf } from './checks.js';
import { invalidTask } from './errors.js';

/** A persistent volume to create. */
export interface VolumeSpec {
  /** The persistence id. It names the volume's directory on the agent, so never use one twice. */
  readonly id: string;
  /** Its name in the sandbox. */
  readonly path: string;
  readonly sizeMiB: number;
  /** The default is `root`. */
  readonly type?: DiskType | undefined;
}

/** Mesos refuses such an id. It accepts such a path, and then runs the task without its volume. */
export function checkVolumeName(name: string, place: string): void {
  checkName(name, place);
  if (/^\.\.?$|[/\\\p{Cc}]/u.test(name)) throw invalidTask(place, 'must be the name of one directory, without a slash');
}

export function checkVolumeSpec({ id, path, sizeMiB, type }: VolumeSpec): void {
  checkVolumeName(id, 'volume.id');
  checkVolumeName(path, 'volume.path');
  checkOneOf(type ?? 'root', 'volume.type', ['root', 'path', 'mount']);
  if (!Number.isFinite(sizeMiB) || toMilli(sizeMiB) <= 0)
    throw invalidTask('volume.sizeMiB', 'must be a number above 0');
}
