// The rules for commands, containers and checks, which tasks and executors share.
import { v1 } from '@paceline/mesos/codec';
import { CheckType, HealthCheckType, sent, type CommandInfo } from '../wire/messages.js';
import { within } from './names.js';

const { SECRET, UNKNOWN } = v1.Environment.Variable.Type;

export function commandProblem(command: CommandInfo | null | undefined): string | undefined {
  for (const variable of command?.environment?.variables ?? []) {
    const problem = variableProblem(variable);
    if (problem) return `Environment variable '${variable.name}' ${problem}`;
  }
  return undefined;
}

function variableProblem(variable: v1.Environment.Variable.$Properties): string | undefined {
  const { type, secret } = variable;
  const hasValue = Object.hasOwn(variable, 'value');
  if (type === UNKNOWN) return "of type 'UNKNOWN' is not allowed";
  if (type !== SECRET) {
    if (!hasValue) return "of type 'VALUE' must have a value set";
    return secret ? "of type 'VALUE' must not have a secret set" : undefined;
  }
  if (!secret) return "of type 'SECRET' must have a secret set";
  if (hasValue) return "of type 'SECRET' must not have a value set";
  const invalid = within('specifies an invalid secret', secretProblem(secret));
  if (invalid) return invalid;
  const hasNul = secret.value?.data.includes(0);
  return hasNul ? 'specifies a secret containing null bytes, which is not allowed in the environment' : undefined;
}

export function secretProblem({ type, reference, value }: v1.Secret.$Properties): string | undefined {
  if (type === v1.Secret.Type.REFERENCE) {
    if (!reference) return "Secret of type REFERENCE must have the 'reference' field set";
    return value ? `Secret '${reference.name}' of type REFERENCE must not have the 'value' field set` : undefined;
  }
  if (type !== v1.Secret.Type.VALUE) return undefined;
  if (!value) return "Secret of type VALUE must have the 'value' field set";
  return reference ? "Secret of type VALUE must not have the 'reference' field set" : undefined;
}

function volumeProblem(volume: v1.Volume.$Properties): string | undefined {
  const { image, source } = volume;
  const origins = [sent(volume, 'host_path') !== undefined, image, source].filter(Boolean);
  if (origins.length !== 1) return "Only one of them should be set: 'host_path', 'image' and 'source'";
  if (!source) return undefined;
  if (!source.type) return "'source.type' is unknown";
  // A CSI volume's field is not among the messages in use.
  if (source.type === v1.Volume.Source.Type.CSI_VOLUME) return undefined;
  const type = v1.Volume.Source.Type[source.type];
  const field = type.toLowerCase() as keyof typeof source;
  return source[field] ? undefined : `'source.${field}' is not set for ${type} volume`;
}

export function containerProblem(container: v1.ContainerInfo.$Properties | null | undefined): string | undefined {
  if (!container) return undefined;
  for (const volume of container.volumes ?? []) {
    const problem = within('Invalid volume', volumeProblem(volume));
    if (problem) return problem;
  }
  if (container.type !== v1.ContainerInfo.Type.DOCKER) return undefined;
  if (!container.docker) return "DockerInfo 'docker' is not set for DOCKER typed ContainerInfo";
  const setsName = container.docker.parameters?.some(({ key }) => key === 'name');
  return setsName ? "Parameter in DockerInfo must not be 'name'" : undefined;
}

/** The master fills in a missing type when exactly one of `command` and `http` is set. */
export function healthCheckTypeOf(check: v1.HealthCheck.$Properties): v1.HealthCheck.Type | undefined {
  const type = sent(check, 'type');
  if (type !== undefined || Boolean(check.command) === Boolean(check.http)) return type;
  return check.command ? HealthCheckType.COMMAND : HealthCheckType.HTTP;
}

export function healthCheckProblem(check: v1.HealthCheck.$Properties | null | undefined): string | undefined {
  if (!check) return undefined;
  return healthProbeProblem(check) ?? timingProblem(check, check.grace_period_seconds);
}

function healthProbeProblem(check: v1.HealthCheck.$Properties): string | undefined {
  switch (healthCheckTypeOf(check)) {
    case undefined:
      return "HealthCheck must specify 'type'";
    case HealthCheckType.COMMAND:
      if (!check.command) return "Expecting 'command' to be set for COMMAND health check";
      return checkCommandProblem(check.command, 'health check');
    case HealthCheckType.HTTP: {
      if (!check.http) return "Expecting 'http' to be set for HTTP health check";
      const scheme = sent(check.http, 'scheme') ?? 'http';
      if (scheme !== 'http' && scheme !== 'https') return `Unsupported HTTP health check scheme: '${scheme}'`;
      return pathProblem(sent(check.http, 'path'), 'health check');
    }
    case HealthCheckType.TCP:
      return check.tcp ? undefined : "Expecting 'tcp' to be set for TCP health check";
    case HealthCheckType.UNKNOWN:
    default:
      return "'UNKNOWN' is not a valid health check type";
  }
}

export function checkProblem(check: v1.CheckInfo.$Properties | null | undefined): string | undefined {
  return check ? (probeProblem(check) ?? timingProblem(check, 0)) : undefined;
}

function probeProblem(check: v1.CheckInfo.$Properties): string | undefined {
  switch (sent(check, 'type')) {
    case undefined:
      return "CheckInfo must specify 'type'";
    case CheckType.COMMAND:
      if (!check.command) return "Expecting 'command' to be set for COMMAND check";
      return checkCommandProblem(check.command.command, 'check');
    case CheckType.HTTP:
      if (!check.http) return "Expecting 'http' to be set for HTTP check";
      return pathProblem(sent(check.http, 'path'), 'check');
    case CheckType.TCP:
      return check.tcp ? undefined : "Expecting 'tcp' to be set for TCP check";
    case CheckType.UNKNOWN:
    default:
      return "'UNKNOWN' is not a valid check type";
  }
}

function checkCommandProblem(command: CommandInfo, what: string): string | undefined {
  if (sent(command, 'value') === undefined) {
    return `Command ${what} must contain ${command.shell ? "'shell command'" : "'executable path'"}`;
  }
  return within(`The ${what}'s \`CommandInfo\` is invalid`, commandProblem(command));
}

function pathProblem(path: string | undefined, what: string): string | undefined {
  if (path === undefined || path.startsWith('/')) return undefined;
  return `The path '${path}' of HTTP ${what} must start with '/'`;
}

type Timing = Pick<v1.CheckInfo.$Properties, 'delay_seconds' | 'interval_seconds' | 'timeout_seconds'>;

function timingProblem(check: Timing, graceSeconds: number | null | undefined): string | undefined {
  if ((check.delay_seconds ?? 0) < 0) return "Expecting 'delay_seconds' to be non-negative";
  if ((graceSeconds ?? 0) < 0) return "Expecting 'grace_period_seconds' to be non-negative";
  if ((check.interval_seconds ?? 0) < 0) return "Expecting 'interval_seconds' to be non-negative";
  return (check.timeout_seconds ?? 0) < 0 ? "Expecting 'timeout_seconds' to be non-negative" : undefined;
}
