// A pod declares its volumes by name, and each container mounts some of them at paths of its own.
import { sharedDirFault, type ContainerSpec, type SecretSpec } from '@paceline/taskbuilder';
import type { Fields } from '../fields.js';
import { convertPersistent, withDistinctNames, type PersistentVolume } from './persistent.js';
import type { SecretFinder } from './secrets.js';

export interface Mounted {
  readonly volumes: NonNullable<ContainerSpec['volumes']>[number][];
  readonly secrets: SecretSpec[];
  /** Those that the command must make in its sandbox, where Mesos mounts nothing for a plain task. */
  readonly dirs: string[];
}

interface PodVolumes {
  readonly persistentVolumes: PersistentVolume[];
  readonly sharedDirs: string[];
  /** For each container, in their order. */
  readonly mounted: Mounted[];
}

interface Mount {
  readonly member: number;
  readonly into: Mounted;
  readonly containerPath: string;
  readonly mode: 'ro' | 'rw';
}

/** The first of `containers` is the main task. */
export function convertPodVolumes(pod: Fields, containers: readonly Fields[], findSecret: SecretFinder): PodVolumes {
  const { mounted, mountsByName } = readMounts(pod, containers);
  const persistentVolumes: PersistentVolume[] = [];
  const sharedDirs: string[] = [];
  const shared = containers.length > 1 || undefined;
  const haveImages = containers.every((container) => container.uses('image'));
  const mountAll = (mounts: readonly Mount[], source: { hostPath: string; shared?: boolean }): void => {
    for (const { into, containerPath, mode } of mounts) into.volumes.push({ containerPath, mode, ...source });
  };

  for (const volume of pod.maps('volumes')) {
    const name = volume.text('name') ?? '';
    const mounts = mountsByName.get(name) ?? [];
    if (volume.has('host')) mountAll(mounts, { hostPath: volume.text('host') ?? '' });
    else if (volume.has('secret')) {
      for (const secret of findSecret(volume))
        for (const { into, containerPath } of mounts) into.secrets.push({ ...secret, file: containerPath });
    } else if (volume.has('persistent')) {
      // The main task has the volume at its `path`, with no mount.
      const direct = mounts.find(
        ({ member, mode, containerPath }) => member === 0 && mode === 'rw' && !containerPath.includes('/'),
      );
      const path = direct?.containerPath ?? `volume-${name}`;
      persistentVolumes.push(convertPersistent(volume.map('persistent'), name, path));
      mountAll(
        mounts.filter((mount) => mount !== direct),
        { hostPath: path, shared },
      );
    } else if (shared) {
      const path = commonPathOf(mounts, containers.length);
      if (path && !sharedDirFault(path, haveImages)) sharedDirs.push(path);
      else mountAll(mounts, { hostPath: `volume-${name}`, shared });
    } else {
      for (const mount of mounts) {
        if (mount.containerPath.startsWith('/')) mountAll([mount], { hostPath: `volume-${name}` });
        else mount.into.dirs.push(mount.containerPath);
      }
    }
  }
  return { persistentVolumes: withDistinctNames(persistentVolumes), sharedDirs, mounted };
}

function readMounts(
  pod: Fields,
  containers: readonly Fields[],
): { mounted: Mounted[]; mountsByName: Map<string, Mount[]> } {
  const mountsByName = new Map<string, Mount[]>();
  for (const volume of pod.maps('volumes')) {
    const name = volume.text('name') ?? '';
    if (!/^[\w.-]+$/.test(name) || mountsByName.has(name))
      volume.invalid('name', 'must be given, in letters, digits and "-", and differ from that of every other volume');
    mountsByName.set(name, []);
  }
  const mounted = containers.map((container, member) => {
    const into: Mounted = { volumes: [], secrets: [], dirs: [] };
    for (const fields of container.maps('volumeMounts')) {
      const containerPath = (fields.text('mountPath') ?? '').replace(/^\.\/|(?<=.)\/$/g, '');
      const mode = fields.flag('readOnly') ? 'ro' : 'rw';
      if (!mountsByName.get(fields.text('name') ?? '')?.push({ member, into, containerPath, mode }))
        fields.invalid('name', 'must name one of the pod\'s "volumes"');
    }
    return into;
  });
  return { mounted, mountsByName };
}

/** The path at which every container mounts a volume for writing, if there is one. */
function commonPathOf(mounts: readonly Mount[], containerCount: number): string | undefined {
  const path = mounts[0]?.containerPath;
  const isAlike = mounts.every(
    ({ member, containerPath, mode }, index) => member === index && containerPath === path && mode === 'rw',
  );
  return isAlike && mounts.length === containerCount ? path : undefined;
}
