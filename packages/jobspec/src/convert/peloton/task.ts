import type { JobExecutor, JobHealthCheck, JobPort } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { quoted } from '../../problems.js';
import { defaultMem, keepImageUser, MIN_CPUS, NO_CHECK_BY_EXECUTOR } from '../common.js';
import { seconds, shellWord, type PartialTask } from '../common.js';
import type { Fields } from '../fields.js';
import { convertCommand, convertEntrypoint } from './command.js';
import { convertContainerInfo, convertPodContainer, withPortMappings } from './container.js';
import { asMember, asSidecar } from './sidecars.js';

export interface JobContext {
  /** Whether tasks are PodSpecs, not TaskConfigs. */
  readonly isPod: boolean;
  readonly isService: boolean;
  readonly labels: Readonly<Record<string, string>>;
  /** Set when the job decides for all its tasks. */
  readonly revocable: boolean | undefined;
}

/** The config that a field is read from. */
type Holder = (key: string) => Fields;

/** In Peloton an instance's field replaces the default's whole, and its flags are never inherited. */
export function convertTask(own: Fields, defaults: Fields, job: JobContext): PartialTask {
  const holder: Holder = (key) => (own.has(key) ? own : defaults);
  own.skip('name', 'podName');
  own.refuse('controller', "a controller task is not supported: a job's result is that of all its instances");
  own.refuse('volume', 'it is not converted. Give the converted job a "role" and "persistentVolumes"');
  const isRevocable = own.flag('revocable');
  const killGraceSeconds = own.number('killGracePeriodSeconds') || defaults.number('killGracePeriodSeconds');
  const task = job.isPod ? convertPod(holder, job) : convertTaskConfig(holder, job);
  return {
    ...task,
    container: keepImageUser(task.container, task.user, own),
    env: withoutPortVariables(task, own),
    labels: unlessEmpty({ ...job.labels, ...convertLabels(holder('labels')) }),
    revocable: (job.revocable ?? isRevocable) || undefined,
    killGracePeriod: killGraceSeconds ? seconds(killGraceSeconds) : undefined,
  };
}

/** Peloton sets the ports' variables last, so they win. */
function withoutPortVariables({ env = {}, ports = [] }: PartialTask, report: Fields): PartialTask['env'] {
  const ofPorts = new Set(ports.flatMap((port) => port.env ?? []));
  for (const name of ofPorts) {
    if (Object.hasOwn(env, name)) report.note([], `the variable ${quoted(name)} is left out, as a port replaces it`);
  }
  return unlessEmpty(Object.fromEntries(Object.entries(env).filter(([name]) => !ofPorts.has(name))));
}

function convertTaskConfig(holder: Holder, job: JobContext): PartialTask {
  const map = (key: string): Fields => holder(key).map(key);
  const container = convertContainerInfo(map('container'));
  return {
    resources: convertResources(map('resource')),
    ...convertCommand(map('command'), container),
    ports: unlessEmpty(withPortMappings(holder('ports').maps('ports').map(convertPort), map('container'), container)),
    container,
    ...convertSupervision(map('executor'), map('healthCheck'), job),
  };
}

function convertPod(holder: Holder, job: JobContext): PartialTask {
  holder('initContainers').refuse('initContainers', 'init containers are not supported');
  const [first, ...others] = holder('containers').maps('containers');
  if (!first) return {};
  first.skip('name');
  const main = convertMember(first, holder, job, holder('hostPorts').maps('hostPorts'));
  if (others.length === 0) return main;
  const sidecars = others.map((source, index) => {
    const task = asMember(convertMember(source, holder, job, []), source);
    return asSidecar({ ...task, env: withoutPortVariables(task, source) }, source, main, index + 1);
  });
  return { ...asMember(main, first), sidecars };
}

function convertMember(source: Fields, holder: Holder, job: JobContext, hostPorts: readonly Fields[]): PartialTask {
  const mesos = holder('mesosSpec').map('mesosSpec');
  source.refuse('readinessCheck', 'Peloton never runs it. If you want one, give the converted job "readiness"');
  const container = convertPodContainer(source, mesos, holder('volumes').maps('volumes'));
  const executor = source.has('executor') ? source.map('executor') : mesos.map('executorSpec');
  const ports = [...source.maps('ports'), ...hostPorts].map(convertPort);
  return {
    resources: convertResources(source.map('resource')),
    ...convertEntrypoint(source, mesos, container),
    ports: unlessEmpty(withPortMappings(ports, source.map('container'), container)),
    container,
    ...convertSupervision(executor, source.map('livenessCheck'), job),
  };
}

export function convertLabels(holder: Fields): Record<string, string> {
  const labels = new Map<string, string>();
  for (const label of holder.maps('labels')) {
    const [key = '', value = ''] = [label.text('key'), label.text('value')];
    const earlier = labels.get(key) ?? value;
    if (earlier !== value) label.note('key', 'repeats, so its values are joined by commas');
    labels.set(key, earlier === value ? value : `${earlier},${value}`);
  }
  return Object.fromEntries(labels);
}

function convertResources(resource: Fields): Record<string, number> | undefined {
  resource.leaveOut('fdLimit', 'Mesos has no such resource');
  const cpus = resource.number('cpuLimit');
  const amounts = {
    cpus: cpus && Math.max(cpus, MIN_CPUS),
    mem: resource.number('memLimitMb'),
    disk: resource.number('diskLimitMb'),
    gpus: resource.number('gpuLimit'),
  };
  if (!amounts.mem && Object.values(amounts).some(Boolean)) amounts.mem = defaultMem(resource, 'memLimitMb');
  return unlessEmpty(
    Object.fromEntries(Object.entries(amounts).flatMap(([name, amount]) => (amount ? [[name, amount]] : []))),
  );
}

function convertPort(port: Fields): JobPort {
  port.skip('type');
  port.refuse('templateName', 'ports in templates are not supported. Use envName');
  return { name: port.text('name') ?? '', port: port.number('value') || undefined, env: port.text('envName') };
}

/** Only a service waits for its tasks to be healthy. */
function convertSupervision(
  info: Fields,
  check: Fields,
  job: JobContext,
): Pick<PartialTask, 'executor' | 'healthCheck'> {
  const [executor, healthCheck] = [convertExecutor(info), convertHealthCheck(check)];
  if (!executor || !healthCheck || !job.isService) return { executor, healthCheck };
  check.unsupported([], NO_CHECK_BY_EXECUTOR);
  return { executor };
}

function convertExecutor(executor: Fields): JobExecutor | undefined {
  const type = executor.choice('type', { DEFAULT: 1, CUSTOM: 2 });
  if (type !== 'CUSTOM') {
    const isUsed = executor.keys.some((key) => executor.uses(key));
    executor.skipAll();
    if (isUsed) executor.note([], 'left out, as Peloton uses only a CUSTOM executor');
    return undefined;
  }
  for (const key of ['executorId', 'resources', 'command', 'container']) {
    executor.leaveOut(key, 'the executor takes this from its task, as in Peloton');
  }
  // Go writes bytes as a list of numbers in YAML, and as base64 in JSON.
  const bytes = Array.isArray(executor.raw('data')) ? Buffer.from(executor.texts('data').map(Number)) : undefined;
  const dataBase64 = bytes ? bytes.toString('base64') : executor.text('data');
  return { type: 'custom', name: executor.text('name'), dataBase64 };
}

/** Peloton hands a check to Mesos whether or not it is `enabled`. */
function convertHealthCheck(check: Fields): JobHealthCheck | undefined {
  check.skip('enabled');
  if ((check.number('successThreshold') ?? 0) > 1)
    check.unsupported('successThreshold', 'one success makes a task healthy');
  const duration = (key: string): string | undefined =>
    check.number(key) ? seconds(check.number(key) ?? 0) : undefined;
  const timing = {
    delay: duration('initialIntervalSecs'),
    interval: duration('intervalSecs'),
    timeout: duration('timeoutSecs'),
    maxFailures: check.number('maxConsecutiveFailures') || undefined,
  };
  const type = check.choice('type', { COMMAND: 1, HTTP: 2, GRPC: 3 });
  if (type === 'COMMAND') return { ...commandProbe(check), ...timing };
  if (type === 'HTTP')
    return { http: httpProbe(check.map(check.uses('httpGet') ? 'httpGet' : 'httpCheck')), ...timing };
  if (type === 'GRPC') check.unsupported('type', 'gRPC health checks are not supported');
  for (const key of ['commandCheck', 'command', 'httpCheck', 'httpGet']) {
    check.refuse(key, 'the check needs the type COMMAND or HTTP');
  }
  return undefined;
}

function commandProbe(check: Fields): JobHealthCheck {
  const [shell, argv] = [check.map('commandCheck'), check.map('command')];
  const words = [argv.text('value') ?? [], argv.texts('arguments')].flat();
  const quotedWords = words.map(shellWord).join(' ');
  // An empty command passes, as `true` does.
  const command = shell.text('command') ?? (quotedWords || 'true');
  return { command, shareEnv: shell.flag('unshareEnvironments') ? false : undefined };
}

function httpProbe(http: Fields): JobHealthCheck['http'] {
  http.refuse('httpHeaders', 'a health check cannot send headers');
  const named = convertPort(http.map('portSpec'));
  return {
    port: http.number('port') || (named.port ?? named.name),
    path: http.text('path')?.replace(/^\/?/, '/'),
    scheme: http.choice('scheme', { HTTP: 1, HTTPS: 2 }) === 'HTTPS' ? 'https' : undefined,
  };
}
