// One container of a pod.
import type { JobHealthCheck, JobPort, JobSidecar } from '../../job-spec.js';
import { isMap, unlessEmpty } from '../../plain-data.js';
import { asDouble } from '../batch.js';
import { jobNameOf, seconds, shellWord } from '../common.js';
import type { Fields } from '../fields.js';
import { convertArtifact } from './app.js';
import { identityVariables, labelVariables, type Identity } from './environment.js';
import { convertTiming } from './health.js';
import type { Mounted } from './pod-volumes.js';
import { convertResourceLimits } from './resource-limits.js';
import { convertResources } from './resources.js';
import { checkCalledNames, checkRoutingLabels } from './routing.js';
import type { SecretFinder } from './secrets.js';

/** What a container takes from its pod. */
export interface PodContext {
  readonly pod: Fields;
  readonly identity: Identity;
  readonly user: string | undefined;
  readonly findSecret: SecretFinder;
  /** Of all containers. */
  readonly ports: readonly JobPort[];
  /** Those that tell of the ports inside the pod's network. */
  readonly portVariables: Readonly<Record<string, string>>;
}

const UNSUPPORTED = {
  check: 'checks other than the health check are not supported. To hold traffic back, give the job "readiness"',
  linuxInfo: 'seccomp and IPC settings are not supported',
  tty: 'a task cannot have a terminal',
};

export function convertPodContainer(
  container: Fields,
  ports: readonly JobPort[],
  mounted: Mounted | undefined,
  context: PodContext,
): JobSidecar {
  for (const [key, reason] of Object.entries(UNSUPPORTED)) container.refuse(key, reason);
  const name = jobNameOf(container.text('name') ?? '');
  if (name === '') container.invalid('name', 'must be given, with ASCII letters or digits in it');
  const resources = convertResources(container.map('resources'));
  const image = convertImage(container, context.findSecret);
  const { env, launchEnv, secrets = [] } = convertVariables(container, resources, context);
  const killGraceSeconds = container.map('lifecycle').number('killGracePeriodSeconds');
  checkRoutingLabels(container);
  checkCalledNames(container, ['exec', 'artifacts', 'healthCheck', 'image'], ['environment', 'labels']);
  return {
    name,
    resources,
    resourceLimits: convertResourceLimits(container, resources),
    ...convertExec(container, image.image !== undefined, mounted?.dirs ?? []),
    user: container.text('user') ?? context.user,
    uris: unlessEmpty(container.maps('artifacts').map(convertArtifact)),
    env,
    launchEnv,
    secrets: unlessEmpty([...secrets, ...(mounted?.secrets ?? [])]),
    labels: unlessEmpty(container.textMap('labels')),
    ports: unlessEmpty([...ports]),
    container: unlessEmpty({ ...image, volumes: unlessEmpty(mounted?.volumes) }),
    healthCheck: container.uses('healthCheck') ? convertHealthCheck(container.map('healthCheck'), ports) : undefined,
    killGracePeriod: killGraceSeconds === undefined ? undefined : seconds(killGraceSeconds),
  };
}

function convertImage(container: Fields, findSecret: SecretFinder): NonNullable<JobSidecar['container']> {
  const image = container.map('image');
  if (image.choice('kind', { DOCKER: 1, APPC: 2 }) === 'APPC')
    image.unsupported('kind', 'appc images are not supported');
  image.leaveOut('labels', 'Mesos reads them only for an appc image');
  const [pullConfig] = image.uses('pullConfig') ? findSecret(image.map('pullConfig')) : [];
  return { image: image.text('id'), forcePull: image.flag('forcePull') || undefined, pullConfig };
}

function convertExec(
  container: Fields,
  hasImage: boolean,
  dirs: readonly string[],
): Pick<JobSidecar, 'command' | 'args'> {
  const exec = container.map('exec');
  const [shell, argv] = [exec.map('command').text('shell'), exec.map('command').texts('argv')];
  const keepsEntrypoint = !exec.flag('overrideEntrypoint') && hasImage;
  if (shell !== undefined && argv.length > 0) exec.invalid('command', 'cannot have both shell and argv');
  const prelude = dirs.map((dir) => `mkdir -p "$MESOS_SANDBOX"/${shellWord(dir)}\n`).join('');
  if (shell !== undefined) return { command: prelude + shell };
  if (dirs.length > 0)
    container.unsupported('volumeMounts', 'a single container without a shell needs an absolute mountPath for this');
  if (argv.length > 0) return keepsEntrypoint ? { args: argv } : { command: argv };
  if (!hasImage) container.invalid('exec', 'is missing: a container needs a command or an image');
  return {};
}

/** Unlike an app's, a container's own variable loses to one that Marathon sets. */
function convertVariables(
  container: Fields,
  resources: Readonly<Record<string, number>>,
  { pod, identity, findSecret, ports, portVariables }: PodContext,
): Pick<JobSidecar, 'env' | 'launchEnv' | 'secrets'> {
  const launchEnv = { HOST: 'hostname', MESOS_TASK_ID: 'taskId' } as const;
  const env: Record<string, string> = {
    ...identityVariables(pod, identity),
    MARATHON_CONTAINER_ID: container.text('name') ?? '',
    MARATHON_CONTAINER_RESOURCE_CPUS: asDouble(resources.cpus ?? 0),
    MARATHON_CONTAINER_RESOURCE_MEM: asDouble(resources.mem ?? 0),
    MARATHON_CONTAINER_RESOURCE_DISK: asDouble(resources.disk ?? 0),
    MARATHON_CONTAINER_RESOURCE_GPUS: String(resources.gpus ?? 0),
    ...labelVariables({ ...pod.textMap('labels'), ...container.textMap('labels') }),
    ...portVariables,
  };
  const taken = new Set([...Object.keys({ ...env, ...launchEnv }), ...ports.flatMap((port) => port.env ?? [])]);
  const holders = new Map<string, Fields>();
  for (const holder of [pod.map('environment'), container.map('environment')]) {
    holder.skipAll();
    for (const name of holder.keys) holders.set(name, holder);
  }
  const own: [string, string][] = [];
  const secrets = [];
  for (const [name, holder] of holders) {
    if (taken.has(name)) holder.note(name, 'left out, as Marathon replaces it in a pod');
    else if (isMap(holder.raw(name)))
      secrets.push(...findSecret(holder.map(name)).map((secret) => ({ ...secret, env: name })));
    else own.push([name, holder.text(name) ?? '']);
  }
  return { env: { ...env, ...Object.fromEntries(own) }, launchEnv, secrets };
}

function convertHealthCheck(check: Fields, ports: readonly JobPort[]): JobHealthCheck {
  const kinds = ['http', 'tcp', 'exec'].filter((key) => check.has(key));
  if (kinds.length !== 1) check.invalid([], 'must have exactly one of http, tcp and exec');
  const [kind = 'exec'] = kinds;
  const probe = check.map(kind);
  const timing = convertTiming(check);
  if (kind === 'exec') {
    const given = probe.map('command');
    return { command: given.text('shell') ?? given.texts('argv').map(shellWord).join(' '), ...timing };
  }
  const port = probe.text('endpoint') ?? '';
  if (!ports.some(({ name }) => name === port)) probe.invalid('endpoint', "must name one of the container's endpoints");
  if (kind === 'tcp') return { tcp: { port }, ...timing };
  const scheme = probe.choice('scheme', { HTTP: 1, HTTPS: 2 }) === 'HTTPS' ? 'https' : undefined;
  return { http: { port, path: (probe.text('path') ?? '/').replace(/^\/?/, '/'), scheme }, ...timing };
}
