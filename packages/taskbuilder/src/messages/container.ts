import { v1 } from '@paceline/mesos/codec';
import { dockerEntrypointOf, dockerUserOf } from '../docker-options.js';
import { mapsPorts } from '../network.js';
import type { ContainerSpec, PortSpec } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import type { Blank } from '../wire/blank.js';
import type { Draft } from '../wire/writer.js';
import { referenceOf, secretVolumesOf } from './secrets.js';

type ContainerInfo = Draft<v1.ContainerInfo.$Properties>;

const { Network } = v1.ContainerInfo.DockerInfo;
const DOCKER_NETWORKS = { host: Network.HOST, bridge: Network.BRIDGE, none: Network.NONE, user: Network.USER };
const DEFAULT_MESOS_BRIDGE = 'mesos-bridge';

export function containerOf(task: TaskSource): ContainerInfo | undefined {
  const container = plainContainerOf(task);
  if (!task.member?.hasOwnCgroups) return container;
  return { ...container, type: v1.ContainerInfo.Type.MESOS, linux_info: { share_cgroups: false } };
}

function plainContainerOf(task: TaskSource): ContainerInfo | undefined {
  const { container } = task.spec;
  const files = [...secretVolumesOf(task.spec), ...(task.member?.sharedDirs.map(sharedVolumeOf) ?? [])];
  if (!container) return files.length > 0 ? { type: v1.ContainerInfo.Type.MESOS, volumes: files } : undefined;
  const mounts = (container.volumes ?? []).map(({ containerPath, hostPath, mode, shared }) => ({
    container_path: containerPath,
    ...(shared && task.member ? { source: parentSourceOf(hostPath) } : { host_path: hostPath }),
    mode: mode === 'ro' ? v1.Volume.Mode.RO : v1.Volume.Mode.RW,
  }));
  const volumes = [...mounts, ...files];
  return { volumes, ...(container.type === 'docker' ? dockerOf(container, task) : mesosOf(container, task)) };
}

/** The network of a Mesos container, unless that is the host's. */
export function networkOf(task: TaskSource): Draft<v1.NetworkInfo.$Properties>[] | undefined {
  const { container } = task.spec;
  if (!mapsPorts(container)) return undefined;
  return [{ name: container?.networkName || DEFAULT_MESOS_BRIDGE, port_mappings: portMappingsOf(task) }];
}

/** The spec's port at this index, as it is seen from inside the container. */
export function innerPort({ spec, values }: TaskSource, index: number): number | Blank {
  return (mapsPorts(spec.container) && spec.ports?.[index]?.containerPort) || values.port(index).number;
}

/** Mesos takes one protocol to an entry. */
export function protocolsOf({ protocol }: PortSpec): (string | undefined)[] {
  return protocol === 'udp,tcp' ? ['udp', 'tcp'] : [protocol];
}

function sharedVolumeOf(containerPath: string): Draft<v1.Volume.$Properties> {
  const path = containerPath.startsWith('/') ? `shared${containerPath}` : containerPath;
  return { container_path: containerPath, mode: v1.Volume.Mode.RW, source: parentSourceOf(path) };
}

/** The directory is in the executor's sandbox, which is the parent of each member's. */
function parentSourceOf(path: string): Draft<v1.Volume.Source.$Properties> {
  const { Type, SandboxPath } = v1.Volume.Source;
  return { type: Type.SANDBOX_PATH, sandbox_path: { type: SandboxPath.Type.PARENT, path } };
}

function dockerOf(container: ContainerSpec, task: TaskSource): ContainerInfo {
  const parameters = [...(container.parameters ?? [])];
  const added = { user: dockerUserOf(task.spec), entrypoint: dockerEntrypointOf(task.spec) };
  for (const [key, value] of Object.entries(added)) if (value) parameters.push({ key, value });
  return {
    type: v1.ContainerInfo.Type.DOCKER,
    docker: {
      image: container.image as string,
      network: DOCKER_NETWORKS[container.network ?? 'host'],
      port_mappings: mapsPorts(container) ? portMappingsOf(task) : undefined,
      privileged: container.privileged,
      parameters,
      force_pull_image: container.forcePull,
    },
    network_infos: container.network === 'user' ? [{ name: container.networkName }] : undefined,
  };
}

function mesosOf(container: ContainerSpec, task: TaskSource): ContainerInfo {
  const { image, forcePull, pullConfig } = container;
  const cached = forcePull ? false : undefined;
  const config = pullConfig && referenceOf(pullConfig);
  return {
    type: v1.ContainerInfo.Type.MESOS,
    mesos: image ? { image: { type: v1.Image.Type.DOCKER, docker: { name: image, config }, cached } } : undefined,
    // The members of a pod join their executor's network.
    network_infos: task.member ? undefined : networkOf(task),
  };
}

function portMappingsOf(task: TaskSource): Draft<v1.NetworkInfo.PortMapping.$Properties>[] {
  return (task.spec.ports ?? []).flatMap((port, index) =>
    protocolsOf(port).map((protocol) => ({
      host_port: task.values.port(index).number,
      container_port: innerPort(task, index),
      protocol: protocol ?? 'tcp',
    })),
  );
}
