import { mapsPorts, type ContainerSpec } from '@paceline/taskbuilder';
import type { JobPort } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { convertParameters, onlyFirst } from '../common.js';
import type { Fields } from '../fields.js';

type Volumes = NonNullable<ContainerSpec['volumes']>;
type Network = Pick<ContainerSpec, 'network' | 'networkName'>;

const TYPES = { DOCKER: 1, MESOS: 2 };
const NETWORKS = { HOST: 1, BRIDGE: 2, NONE: 3, USER: 4 };

/** From Mesos' ContainerInfo. */
export function convertContainerInfo(info: Fields): ContainerSpec | undefined {
  const type = info.choice('type', TYPES) ?? (info.uses('docker') ? 'DOCKER' : 'MESOS');
  if (!info.keys.some((key) => info.uses(key))) return undefined;
  const volumes = unlessEmpty(info.maps('volumes').flatMap(convertVolume));
  const joined = onlyFirst(info.maps('networkInfos'), 'a task can join only one network');
  const networkName = joined?.text('name');
  if (type === 'MESOS') {
    info.leaveOut('docker', 'the Mesos containerizer does not use it');
    const image = info.map('mesos').map('image');
    image.skip('type');
    image.refuse('appc', 'appc images are not supported');
    const forcePull = image.flag('cached') === false || undefined;
    const network = networkOf(networkName === undefined ? 'HOST' : 'USER', networkName);
    return { type: 'mesos', image: image.map('docker').text('name'), ...network, forcePull, volumes };
  }
  const docker = info.map('docker');
  return {
    type: 'docker',
    image: docker.text('image'),
    ...networkOf(docker.choice('network', NETWORKS), networkName),
    forcePull: docker.flag('forcePullImage') || undefined,
    privileged: docker.flag('privileged') || undefined,
    volumes,
    parameters: unlessEmpty(convertParameters(docker.maps('parameters'))),
  };
}

function networkOf(mode: keyof typeof NETWORKS | undefined, networkName: string | undefined): Network {
  if (mode === 'USER') return { network: 'user', networkName };
  if (mode === 'BRIDGE') return { network: 'bridge' };
  return mode === 'NONE' ? { network: 'none' } : {};
}

function convertVolume(volume: Fields): Volumes {
  const [containerPath = '', hostPath] = [volume.text('containerPath'), volume.text('hostPath')];
  const mode = volume.choice('mode', { RW: 1, RO: 2 }) === 'RO' ? 'ro' : 'rw';
  if (hostPath !== undefined) return [{ containerPath, hostPath, mode }];
  volume.skip('source', 'image');
  volume.unsupported([], 'only volumes with a hostPath are supported');
  return [];
}

/** A pod's container has either a ContainerInfo, which wins, or the same spread over the pod. */
export function convertPodContainer(
  main: Fields,
  mesos: Fields,
  volumes: readonly Fields[],
): ContainerSpec | undefined {
  const type = mesos.choice('type', TYPES);
  const hostPaths = new Map(volumes.map((volume) => [volume.text('name'), hostPathOf(volume)]));
  if (main.has('container')) {
    const reason = 'Peloton uses "container" when both are given';
    for (const key of ['image', 'volumeMounts']) main.leaveOut(key, reason);
    for (const key of ['dockerParameters', 'networkSpec']) mesos.leaveOut(key, reason);
    return convertContainerInfo(main.map('container'));
  }
  const image = main.text('image');
  const mounts = unlessEmpty(main.maps('volumeMounts').flatMap((mount) => convertMount(mount, hostPaths)));
  if (image === undefined && mounts === undefined && type === undefined) return undefined;
  if (type === 'MESOS' || image === undefined) return { type: 'mesos', image, volumes: mounts };
  const network = mesos.map('networkSpec');
  return {
    type: 'docker',
    image,
    ...networkOf(network.choice('type', NETWORKS), network.text('name')),
    volumes: mounts,
    parameters: unlessEmpty(convertParameters(mesos.maps('dockerParameters'))),
  };
}

function hostPathOf(volume: Fields): string | undefined {
  volume.skip('type', 'emptyDir');
  return volume.map('hostPath').text('path');
}

function convertMount(mount: Fields, hostPaths: ReadonlyMap<string | undefined, string | undefined>): Volumes {
  const hostPath = hostPaths.get(mount.text('name'));
  const [containerPath = '', isReadOnly] = [mount.text('mountPath'), mount.flag('readOnly')];
  if (hostPath !== undefined) return [{ containerPath, hostPath, mode: isReadOnly ? 'ro' : 'rw' }];
  mount.unsupported([], 'only volumes with a hostPath are supported');
  return [];
}

/** A mapping has a fixed host port, which Peloton may list among the task's ports too. */
export function withPortMappings(ports: JobPort[], info: Fields, container: ContainerSpec | undefined): JobPort[] {
  const holder = container?.type === 'docker' ? info.map('docker') : info.maps('networkInfos')[0];
  if (!mapsPorts(container)) {
    holder?.leaveOut('portMappings', "they have no effect on the host's network");
    return ports;
  }
  const all = new Map(ports.map((port) => [port.port ?? port.name, port]));
  for (const mapping of holder?.maps('portMappings') ?? []) {
    const [port = 0, containerPort] = [mapping.number('hostPort'), mapping.number('containerPort')];
    const given = mapping.choice('protocol', { TCP: 1, UDP: 2 }) === 'UDP' ? 'udp' : 'tcp';
    const key = port || `port-${containerPort ?? 0}`;
    const known = all.get(key);
    if (known?.protocol && known.containerPort !== containerPort) mapping.invalid('hostPort', 'is mapped twice');
    const protocol = (known?.protocol ?? given) === given ? given : 'udp,tcp';
    all.set(key, {
      name: port ? `port${port}` : String(key),
      ...known,
      port: port || undefined,
      containerPort,
      protocol,
    });
  }
  return [...all.values()];
}
