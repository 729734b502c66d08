import type { ContainerSpec } from '@paceline/taskbuilder';
import { unlessEmpty } from '../../plain-data.js';
import { convertParameters, onlyFirst } from '../common.js';
import type { Fields } from '../fields.js';

type Network = Pick<ContainerSpec, 'network' | 'networkName'>;

const MODES = new Map<string, Network['network']>([
  ['host', 'host'],
  ['bridge', 'bridge'],
  ['container/bridge', 'bridge'],
  ['user', 'user'],
  ['container', 'user'],
  ['none', 'none'],
]);

export function convertContainer(app: Fields): ContainerSpec | undefined {
  const container = app.map('container');
  const docker = container.map('docker');
  const network = convertNetwork(app, docker);
  if (container.keys.length === 0 && network.network === undefined) return undefined;

  const image = docker.text('image');
  const type = container.choice('type', { DOCKER: 1, MESOS: 2 }) ?? (container.has('docker') ? 'DOCKER' : 'MESOS');
  if (type === 'DOCKER' && image === undefined) docker.invalid('image', 'is missing: a Docker container needs one');
  container.refuse('appc', 'appc images are not supported');
  container.refuse('linuxInfo', 'seccomp and IPC settings are not supported');
  docker.refuse('credential', 'registry credentials must be set on the agents');
  docker.leaveOut('requirePorts', 'Marathon does not read it there');
  if (type === 'MESOS') {
    for (const key of ['privileged', 'parameters']) docker.leaveOut(key, 'the Mesos containerizer does not use it');
  }
  return {
    type: type === 'DOCKER' ? 'docker' : 'mesos',
    image,
    ...network,
    forcePull: docker.flag('forcePullImage') || undefined,
    volumes: unlessEmpty(container.maps('volumes').flatMap(convertVolume)),
    ...(type === 'DOCKER' && {
      privileged: docker.flag('privileged') || undefined,
      parameters: unlessEmpty(convertParameters(docker.maps('parameters'))),
    }),
  };
}

/** From `networks`, or from the older `docker.network` and `ipAddress`. Empty for the host's network. */
export function convertNetwork(app: Fields, docker: Fields): Network {
  const ipAddress = app.map('ipAddress');
  const first = onlyFirst(app.maps('networks'), 'a task can join only one network');
  first?.refuse('labels', 'a network cannot have labels');
  ipAddress.refuse('groups', 'network groups are not supported');
  ipAddress.refuse('labels', 'a network cannot have labels');
  ipAddress.refuse('discovery', "ports on a container's own address are not supported");

  const names = [first?.text('name'), ipAddress.text('networkName')];
  const networkName = names[0] ?? names[1];
  const older = modeOf(docker, 'network');
  const ownAddress = networkName === 'mesos-bridge' ? 'bridge' : 'user';
  const network = first ? (modeOf(first, 'mode') ?? 'user') : (older ?? (app.has('ipAddress') ? ownAddress : 'host'));
  if (older !== undefined && older !== network) docker.invalid('network', 'disagrees with "networks". Keep one');
  if (network !== 'user') return network === 'host' ? {} : { network };
  if (networkName !== undefined) return { network, networkName };
  const reason = 'there is no default container network. Name one, or the task runs on the bridge';
  if (first) first.unsupported('name', reason);
  else ipAddress.unsupported('networkName', reason);
  return { network: 'bridge' };
}

function modeOf(fields: Fields, key: string): Network['network'] {
  const given = fields.text(key);
  const mode = MODES.get(given?.toLowerCase() ?? '');
  if (given !== undefined && mode === undefined) fields.invalid(key, 'is not a network mode that Marathon has');
  return mode;
}

function convertVolume(volume: Fields): NonNullable<ContainerSpec['volumes']> {
  const containerPath = volume.text('containerPath') ?? '';
  const hostPath = volume.text('hostPath') ?? '';
  const mode = volume.choice('mode', { RW: 1, RO: 2 }) === 'RO' ? 'ro' : 'rw';
  if (volume.raw('external') !== undefined) volume.unsupported('external', 'external volumes are not supported');
  return ['external', 'persistent', 'secret'].some((key) => volume.has(key)) ? [] : [{ containerPath, hostPath, mode }];
}
