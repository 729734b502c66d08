import { v1 } from '@paceline/mesos/codec';
import { dockerEntrypointOf, dockerUserOf } from '../docker-options.js';
import { mapsPorts } from '../network.js';
import type { ContainerSpec, PortSpec } from '../task-spec.js';
import type { TaskSource } from '../task-values.js';
import type { Blank } from '../wire/blank.js';
import {
  ContainerInfo,
  DockerImage,
  DockerInfo,
  Image,
  NetworkInfo,
  ONLY,
  PortMapping,
  Volume,
} from '../wire/fields.js';
import type { Writer } from '../wire/writer.js';
import { writePair } from './common.js';

const { Network } = v1.ContainerInfo.DockerInfo;
const DOCKER_NETWORKS = { host: Network.HOST, bridge: Network.BRIDGE, none: Network.NONE, user: Network.USER };
const DEFAULT_MESOS_BRIDGE = 'mesos-bridge';

export function writeContainer(out: Writer, field: number, task: TaskSource): void {
  const { container } = task.spec;
  if (!container) return;
  const message = out.open(field);
  for (const { containerPath, hostPath, mode } of container.volumes ?? []) {
    const volume = out.open(ContainerInfo.volumes);
    out.text(Volume.container_path, containerPath);
    out.text(Volume.host_path, hostPath);
    out.varint(Volume.mode, mode === 'ro' ? v1.Volume.Mode.RO : v1.Volume.Mode.RW);
    out.close(volume);
  }
  if (container.type === 'docker') writeDocker(out, container, task);
  else writeMesos(out, container, task);
  out.close(message);
}

/** The spec's port at this index, as it is seen from inside the container. */
export function innerPort({ spec, values }: TaskSource, index: number): number | Blank {
  return (mapsPorts(spec.container) && spec.ports?.[index]?.containerPort) || values.port(index).number;
}

/** Mesos takes one protocol to an entry. */
export function protocolsOf<Fallback>({ protocol }: PortSpec, fallback: Fallback): (string | Fallback)[] {
  return protocol === 'udp,tcp' ? ['udp', 'tcp'] : [protocol ?? fallback];
}

function writeDocker(out: Writer, container: ContainerSpec, task: TaskSource): void {
  out.varint(ContainerInfo.type, v1.ContainerInfo.Type.DOCKER);
  const docker = out.open(ContainerInfo.docker);
  out.text(DockerInfo.image, container.image as string);
  out.varint(DockerInfo.network, DOCKER_NETWORKS[container.network ?? 'host']);
  if (mapsPorts(container)) writePortMappings(out, DockerInfo.port_mappings, task);
  out.bool(DockerInfo.privileged, container.privileged);
  for (const { key, value } of container.parameters ?? []) writePair(out, DockerInfo.parameters, key, value);
  const user = dockerUserOf(task.spec);
  if (user) writePair(out, DockerInfo.parameters, 'user', user);
  const entrypoint = dockerEntrypointOf(task.spec);
  if (entrypoint) writePair(out, DockerInfo.parameters, 'entrypoint', entrypoint);
  out.bool(DockerInfo.force_pull_image, container.forcePull);
  out.close(docker);
  if (container.network === 'user') {
    const network = out.open(ContainerInfo.network_infos);
    out.text(NetworkInfo.name, container.networkName as string);
    out.close(network);
  }
}

function writeMesos(out: Writer, container: ContainerSpec, task: TaskSource): void {
  out.varint(ContainerInfo.type, v1.ContainerInfo.Type.MESOS);
  if (container.image) {
    const mesos = out.open(ContainerInfo.mesos);
    const image = out.open(ONLY);
    out.varint(Image.type, v1.Image.Type.DOCKER);
    const docker = out.open(Image.docker);
    out.text(DockerImage.name, container.image);
    out.close(docker);
    if (container.forcePull) out.bool(Image.cached, false);
    out.close(image);
    out.close(mesos);
  }
  if (mapsPorts(container)) {
    const network = out.open(ContainerInfo.network_infos);
    out.text(NetworkInfo.name, container.networkName || DEFAULT_MESOS_BRIDGE);
    writePortMappings(out, NetworkInfo.port_mappings, task);
    out.close(network);
  }
}

function writePortMappings(out: Writer, field: number, task: TaskSource): void {
  task.spec.ports?.forEach((port, index) => {
    for (const protocol of protocolsOf(port, 'tcp')) {
      const mapping = out.open(field);
      out.varint(PortMapping.host_port, task.values.port(index).number);
      out.varint(PortMapping.container_port, innerPort(task, index));
      out.text(PortMapping.protocol, protocol);
      out.close(mapping);
    }
  });
}
