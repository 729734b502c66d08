// What a spec means, as a plain object for protobufjs. It shares no code with the package, but for the text
// around a command, which grace-period.test.ts runs in real shells.
import { shellTextOf } from '../src/messages/shell.js';

const present = (object) => JSON.parse(JSON.stringify(object));
const some = (list) => (list?.length ? list : undefined);
const labelsOf = (entries) => some(entries) && { labels: entries.map(([key, value]) => ({ key, value })) };
const duration = (ms) => (ms ? { nanoseconds: ms === 'none' ? 0 : Math.round(ms * 1e6) } : undefined);
const seconds = (ms) => (ms === 'none' ? 0 : ms ? ms / 1000 : undefined);
const quote = (word) => `'${word.split("'").join(`'\\''`)}'`;
const isMapped = ({ container }) => ['bridge', 'user'].includes(container?.network);

/** A TaskInfo without its resources. `ports` has the host port of each of the spec's ports. */
export function referenceTask({ spec, job, instance, taskId, agentId, hostname, ports: hostPorts, naming }) {
  const { labelPrefix = 'peloton', executorIdPrefix = 'thermos-', executorName = 'AuroraExecutor' } = naming;
  const ports = (spec.ports ?? []).map((port, index) => ({
    ...port,
    host: hostPorts[index],
    inner: (isMapped(spec) && port.containerPort) || hostPorts[index],
  }));
  const identity = Object.entries({ job_id: job, instance_id: `${instance}`, task_id: `${job}-${instance}` });
  const atLaunch = { hostname, agentId, taskId, instance: `${instance}`, ports: hostPorts.join(',') };
  const variables = [
    ...Object.entries(spec.env ?? {}),
    ...Object.entries(spec.launchEnv ?? {}).map(([name, source]) => [name, atLaunch[source]]),
    ...identity.map(([name, value]) => [`${labelPrefix}_${name}`.toUpperCase().replace(/[^A-Z0-9]/g, '_'), value]),
    ...ports.flatMap(({ env = [], host }) => env.map((name) => [name, `${host}`])),
  ];
  const environment = { variables: variables.map(([name, value]) => ({ name, value })) };
  const program = { command: commandOf(spec, environment), container: containerOf(spec, ports) };
  const executor = spec.executor && {
    type: 'CUSTOM',
    executor_id: { value: executorIdPrefix + taskId },
    name: spec.executor.name || executorName,
    ...program,
  };
  return present({
    name: job,
    task_id: { value: taskId },
    agent_id: { value: agentId },
    ...(executor ? { executor, data: spec.executor.dataBase64 || undefined } : program),
    health_check: spec.healthCheck && healthCheckOf(spec.healthCheck, ports, environment),
    labels: labelsOf([
      ...Object.entries(spec.labels ?? {}),
      ...identity.map(([key, value]) => [`${labelPrefix}.${key}`, value]),
    ]),
    discovery: some(ports) && { visibility: 'EXTERNAL', name: job, ports: { ports: ports.flatMap(discoveryPorts) } },
    kill_policy: { grace_period: duration(spec.killGracePeriodMs || 30_000) },
    max_completion_time: duration(spec.timeLimitMs),
  });
}

function commandOf(spec, environment) {
  const { command, args, user, uris, container } = spec;
  const common = {
    environment,
    user: user || undefined,
    uris: some(uris)?.map(({ uri, outputFile, ...flags }) => ({
      value: uri,
      output_file: outputFile || undefined,
      ...flags,
    })),
  };
  if (typeof command === 'string') return { ...common, shell: true, value: shellTextOf(command, spec) };
  if (!command) return { ...common, shell: false, arguments: some(args) };
  if (container?.type === 'docker') return { ...common, shell: false, arguments: some(command.slice(1)) };
  return { ...common, shell: false, value: command[0], arguments: command };
}

function containerOf(spec, ports) {
  if (!spec.container) return undefined;
  const { type, image, network = 'host', networkName, forcePull, privileged, useImageUser } = spec.container;
  const parameters = [...(spec.container.parameters ?? [])];
  if (spec.user && !useImageUser) parameters.push({ key: 'user', value: spec.user });
  if (Array.isArray(spec.command)) parameters.push({ key: 'entrypoint', value: spec.command[0] });
  const volumes = some(spec.container.volumes)?.map(({ containerPath, hostPath, mode }) => ({
    container_path: containerPath,
    host_path: hostPath,
    mode: mode.toUpperCase(),
  }));
  const mappings = ports.flatMap(({ host, inner, protocol = 'tcp' }) =>
    protocol.split(',').map((protocol) => ({ host_port: host, container_port: inner, protocol })),
  );
  const port_mappings = isMapped(spec) ? some(mappings) : undefined;
  if (type === 'docker') {
    const settings = { privileged, parameters: some(parameters), force_pull_image: forcePull };
    return {
      type: 'DOCKER',
      volumes,
      docker: { image, network: network.toUpperCase(), port_mappings, ...settings },
      network_infos: network === 'user' ? [{ name: networkName }] : undefined,
    };
  }
  return {
    type: 'MESOS',
    volumes,
    mesos: image && { image: { type: 'DOCKER', docker: { name: image }, cached: forcePull ? false : undefined } },
    network_infos: isMapped(spec) ? [{ name: networkName || 'mesos-bridge', port_mappings }] : undefined,
  };
}

function discoveryPorts({ host, name, protocol, labels = {} }) {
  return (protocol?.split(',') ?? [undefined]).map((protocol) => ({
    number: host,
    name,
    protocol,
    visibility: 'EXTERNAL',
    labels: labelsOf(Object.entries(labels)),
  }));
}

function healthCheckOf(check, ports, environment) {
  const port = ports.find(({ name }) => name === check.port)?.inner ?? check.port;
  const unset = [...new Set(environment.variables.map(({ name }) => `-u ${quote(name)}`))].join(' ');
  const value =
    check.shareEnv === false ? `exec /usr/bin/env ${unset} /bin/sh -c ${quote(check.command)}` : check.command;
  const probes = {
    command: { value, shell: true },
    http: { port, path: check.path || undefined, scheme: check.scheme || undefined },
    tcp: { port },
  };
  return {
    type: check.type.toUpperCase(),
    [check.type]: probes[check.type],
    delay_seconds: seconds(check.delayMs),
    interval_seconds: seconds(check.intervalMs),
    timeout_seconds: seconds(check.timeoutMs),
    grace_period_seconds: seconds(check.gracePeriodMs),
    consecutive_failures: check.maxFailures || undefined,
  };
}
