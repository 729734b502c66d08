import { RESOURCE_PARTS, toMilli } from '@paceline/core';
import { checkEach, checkName, checkNumber, checkObject, checkOneOf, checkText, checkTextMap } from './checks.js';
import { invalidTask } from './errors.js';
import { checkResourceLimits } from './resource-limits.js';
import type {
  ContainerSpec,
  ExecutorSpec,
  HealthCheckSpec,
  PortSpec,
  ReadinessSpec,
  TaskSpec,
  WaitMs,
} from './task-spec.js';
import { checkPod } from './validate-pod.js';
import { checkPullConfig, checkSecrets } from './validate-secrets.js';

const MAX_PORT = 65_535;
const MAX_PORTS_PER_TASK = 1024;
const MAX_SCALAR = 1e12;
/** Mesos holds durations as 64-bit nanoseconds. */
const MAX_DURATION_MS = 9e12;
const LAUNCH_VALUES = ['hostname', 'agentId', 'taskId', 'instance', 'ports'];
const BASE64 = /^[\w+/-]*={0,2}$/;

/** Throws a `TaskBuildError` with the code `invalid-task`, naming the field, unless the spec can be built. */
export function validateTaskSpec(spec: TaskSpec): void {
  checkObject(spec, 'The task spec');
  checkResources(spec.resources);
  if (spec.resourceLimits) checkResourceLimits(spec.resourceLimits, spec.resources);
  checkOneOf(spec.reservations ?? 'reserved', 'reservations', RESOURCE_PARTS);
  checkCommand(spec);
  checkTextMap(spec.env, 'env');
  checkTextMap(spec.labels, 'labels');
  for (const [name, value] of Object.entries(spec.launchEnv ?? {}))
    checkOneOf(value, `launchEnv.${name}`, LAUNCH_VALUES);
  if (spec.ports) checkPorts(spec.ports);
  if (spec.container) checkContainer(spec.container);
  if (spec.executor) checkExecutor(spec.executor);
  if (spec.secrets) checkSecrets(spec);
  if (spec.healthCheck) checkHealthCheck(spec.healthCheck, spec.ports ?? []);
  if (spec.readiness) checkProbe(spec.readiness, spec.ports ?? [], 'readiness');
  checkWait(spec.killGracePeriodMs, 'killGracePeriodMs');
  checkNumber(spec.timeLimitMs ?? 0, 'timeLimitMs', MAX_DURATION_MS);
  if (spec.sidecars) checkPod(spec, validateTaskSpec);
}

function checkResources(resources: TaskSpec['resources']): void {
  checkObject(resources, 'resources');
  let asksForSomething = false;
  for (const [name, value] of Object.entries(resources)) {
    const place = `resources.${name}`;
    if (name === '' || name === 'ports') throw invalidTask(place, 'is not the name of a scalar resource');
    checkNumber(value, place, MAX_SCALAR, name === 'gpus');
    if (toMilli(value) > 0) asksForSomething = true;
    else if (value > 0 || name === 'cpus') throw invalidTask(place, 'must be at least 0.001');
  }
  if (!asksForSomething) throw invalidTask('resources', 'must ask for something, such as cpus and mem');
}

function checkCommand({ command, args, container, user, uris }: TaskSpec): void {
  if (command === undefined) {
    if (!container?.image) throw invalidTask('command', 'or container.image must be given');
  } else if (args?.length) {
    throw invalidTask('args', "are for an image's own entry point: make them part of the command");
  } else {
    const argv: readonly unknown[] = Array.isArray(command) ? command : [command];
    checkName(argv[0], 'command');
    checkEach(argv, 'command', checkText);
  }
  checkEach(args, 'args', checkText);
  checkText(user ?? '', 'user');
  checkEach(uris, 'uris', (uri, place) => {
    checkObject(uri, place);
    checkName(uri.uri, `${place}.uri`);
    checkText(uri.outputFile ?? '', `${place}.outputFile`);
  });
}

function checkPorts(ports: readonly PortSpec[]): void {
  if (ports.length > MAX_PORTS_PER_TASK) throw invalidTask('ports', `must number at most ${MAX_PORTS_PER_TASK}`);
  checkEach(ports, 'ports', (spec, place, index) => {
    checkObject(spec, place);
    const { name, port, containerPort, protocol, env, labels } = spec;
    checkName(name, `${place}.name`);
    checkNumber(port ?? 0, `${place}.port`, MAX_PORT, true);
    checkNumber(containerPort ?? 0, `${place}.containerPort`, MAX_PORT, true);
    checkOneOf(protocol ?? 'tcp', `${place}.protocol`, ['tcp', 'udp', 'udp,tcp']);
    checkTextMap(labels, `${place}.labels`);
    checkEach(env, `${place}.env`, checkName);
    if (ports.findIndex((other) => other.name === name) < index) throw invalidTask(`${place}.name`, 'is used twice');
    if (port && ports.findIndex((other) => other.port === port) < index) {
      throw invalidTask(`${place}.port`, 'is used twice: for both protocols, give one port "udp,tcp"');
    }
  });
}

function checkContainer(container: ContainerSpec): void {
  checkOneOf(container.type, 'container.type', ['docker', 'mesos']);
  checkOneOf(container.network ?? 'host', 'container.network', ['host', 'bridge', 'none', 'user']);
  if (container.type === 'docker' || container.image !== undefined) checkName(container.image, 'container.image');
  if (container.network === 'user') checkName(container.networkName, 'container.networkName');
  checkText(container.networkName ?? '', 'container.networkName');
  if (container.type === 'mesos') {
    if (container.network === 'none') throw invalidTask('container.network', 'can be "none" only with Docker');
    if (container.privileged) throw invalidTask('container.privileged', 'works only with Docker');
    if (container.useImageUser) throw invalidTask('container.useImageUser', 'works only with Docker');
    if (container.parameters?.length) throw invalidTask('container.parameters', 'work only with Docker');
  }
  if (container.pullConfig) checkPullConfig(container.pullConfig, container);
  checkEach(container.volumes, 'container.volumes', (volume, place) => {
    checkObject(volume, place);
    checkName(volume.containerPath, `${place}.containerPath`);
    checkName(volume.hostPath, `${place}.hostPath`);
    checkOneOf(volume.mode, `${place}.mode`, ['ro', 'rw']);
  });
  checkEach(container.parameters, 'container.parameters', (parameter, place) => {
    checkObject(parameter, place);
    const { key, value } = parameter;
    checkName(key, `${place}.key`);
    checkText(value, `${place}.value`);
    if (key === 'name') throw invalidTask(`${place}.key`, 'must not be "name": Mesos names the container');
  });
}

function checkExecutor({ type, name, dataBase64 }: ExecutorSpec): void {
  checkOneOf(type, 'executor.type', ['custom']);
  checkText(name ?? '', 'executor.name');
  if (!BASE64.test(dataBase64 ?? '')) throw invalidTask('executor.dataBase64', 'must be base64');
}

function checkHealthCheck(check: HealthCheckSpec, ports: readonly PortSpec[]): void {
  checkProbe(check, ports, 'healthCheck');
  checkWait(check.gracePeriodMs, 'healthCheck.gracePeriodMs');
  checkNumber(check.maxFailures ?? 0, 'healthCheck.maxFailures', 2 ** 32 - 1, true);
  if (check.type === 'http' && check.scheme) checkOneOf(check.scheme, 'healthCheck.scheme', ['http', 'https']);
}

function checkProbe(check: HealthCheckSpec | ReadinessSpec, ports: readonly PortSpec[], place: string): void {
  checkOneOf(check.type, `${place}.type`, ['command', 'http', 'tcp']);
  checkWait(check.delayMs, `${place}.delayMs`);
  for (const key of ['intervalMs', 'timeoutMs'] as const)
    checkNumber(check[key] ?? 0, `${place}.${key}`, MAX_DURATION_MS);
  if (check.type === 'command') {
    checkName(check.command, `${place}.command`);
    return;
  }
  if (typeof check.port === 'string' ? !ports.some(({ name }) => name === check.port) : !isPort(check.port)) {
    throw invalidTask(`${place}.port`, `must be the name of one of the task's ports, or from 1 to ${MAX_PORT}`);
  }
  if (check.type === 'tcp') return;
  checkText(check.path ?? '', `${place}.path`);
  if (check.path && !check.path.startsWith('/')) throw invalidTask(`${place}.path`, 'must start with "/"');
}

export function isPort(value: number): boolean {
  return Number.isInteger(value) && value > 0 && value <= MAX_PORT;
}

function checkWait(wait: WaitMs | undefined, place: string): void {
  if (wait !== 'none') checkNumber(wait ?? 0, place, MAX_DURATION_MS);
}
