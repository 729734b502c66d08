// Marathon's persistent volumes. A job gets new ones, since the old ones are reserved for Marathon.
import type { JobSpec } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';

import { jobNameOf } from '../common.js';
import type { Fields } from '../fields.js';

export type PersistentVolume = NonNullable<JobSpec['persistentVolumes']>[number];

const MAX_VOLUME_NAME_LENGTH = 48;
const DISK_TYPES = { ROOT: 'root', PATH: 'path', MOUNT: 'mount' } as const;
const NO_DATA =
  'the job gets a new, empty volume. The data stays in the volume of Marathon, so copy it before you delete anything there';

export function convertAppVolumes(app: Fields): PersistentVolume[] | undefined {
  const persistent = app
    .map('container')
    .maps('volumes')
    .filter((volume) => volume.has('persistent'));
  const volumes = persistent.map((volume) => {
    if (volume.text('mode')?.toUpperCase() === 'RO')
      volume.unsupported('mode', 'a persistent volume is always writable');
    const path = volume.text('containerPath') ?? '';
    return convertPersistent(volume.map('persistent'), path, path);
  });
  const residency = app.map('residency');
  if (residency.text('taskLostBehavior')?.toUpperCase() === 'RELAUNCH_AFTER_TIMEOUT' && volumes.length > 0)
    residency.note('taskLostBehavior', 'left out, as an instance waits for its agent until you forget its volume');
  // Marathon stores this number, and never acts on it.
  residency.skip('relaunchEscalationTimeoutSeconds');
  return unlessEmpty(withDistinctNames(volumes));
}

export function convertPersistent(info: Fields, name: string, path: string): PersistentVolume {
  const size = info.number('size') ?? 0;
  const type = info.choice('type', { ROOT: 1, PATH: 2, MOUNT: 3 }) ?? 'ROOT';
  if (size === 0) info.invalid('size', 'must be given, in MiB');
  info.refuse('constraints', 'a volume cannot choose among the disks of its type');
  info.refuse('maxSize', 'a volume takes the smallest mount disk that fits, however large that is');
  info.refuse('profileName', 'the disk profiles of storage providers are not supported');
  info.note([], NO_DATA);
  const plainName = jobNameOf(name).replaceAll('.', '-').slice(0, MAX_VOLUME_NAME_LENGTH) || 'volume';
  return { name: plainName, path, size, type: type === 'ROOT' ? undefined : DISK_TYPES[type] };
}

/** Two paths can give one name, as `a.b` and `a-b` do. */
export function withDistinctNames(volumes: readonly PersistentVolume[]): PersistentVolume[] {
  return volumes.map((volume, index) =>
    volumes.findIndex(({ name }) => name === volume.name) < index ? { ...volume, name: `volume-${index}` } : volume,
  );
}
