// The keys that describe one task. They resolve to the builder's `TaskSpec`, and an override can have any of them.
import { isDeepStrictEqual } from 'node:util';
import {
  DEFAULT_EXECUTOR_RESOURCES,
  DEFAULT_KILL_GRACE_PERIOD_MS,
  dockerUserOf,
  LEAST_EXECUTOR_RESOURCES,
  MAX_SIDECARS,
  type ContainerSpec,
  type HealthCheckSpec,
  type SecretSpec,
} from '@paceline/taskbuilder';
import { z } from 'zod';
import { MAX_PORTS } from '../limits.js';
import { sortedByKey, unlessEmpty } from '../plain-data.js';
import { redactQuery, redactUri, redactUrisIn } from '../redact-uri.js';
import { formatDuration } from '../units.js';
import { GANG_VALUES, peersAtPort, withoutGangValues } from './gang.js';
import { secret, section, shown, type Key, type Resolved } from './key.js';
import { readiness, readinessOf } from './readiness.js';
import { DEFAULT_MEM_MIB, resourceLimits } from './resource-limits.js';
import { withoutScheduledTime } from './schedule.js';
import { pullConfig, taskSecret } from './secrets.js';
import { shapeOf } from './shape.js';
import { amount, jobName, labels, looseText, portNumber, positiveDuration, size } from './values.js';
import { sortedMap, text, variableName, wait, wholeNumber, word } from './values.js';

export const scalars = {
  cpus: shown(amount, 'CPUs, to three decimals.'),
  mem: shown(size, 'Memory, as a size.', { default: DEFAULT_MEM_MIB }),
  disk: shown(size, 'Space in the sandbox, as a size.'),
  gpus: shown(wholeNumber(0, 1_000_000), 'Whole GPUs.'),
};
export const STANDARD_SCALARS = Object.keys(scalars);

/** In one order, however they were written or merged. */
function amountsFrom(least: number, given: Partial<Record<string, number>>): Record<string, number> {
  const amounts: Record<string, number> = {};
  for (const name of [...STANDARD_SCALARS, ...Object.keys(given).sort()]) {
    if (given[name] !== undefined && given[name] >= least) amounts[name] = given[name];
  }
  return amounts;
}

const resources: z.ZodType<Record<string, number>> = section(scalars, amount).transform((all) => amountsFrom(0, all));

const uri = section({
  uri: shown(word, 'The address.', { required: true, mask: redactUri }),
  executable: shown(z.boolean(), 'Make the file executable.'),
  extract: shown(z.boolean(), 'Unpack the file if it is an archive.', { absent: '`true`' }),
  cache: shown(z.boolean(), "Use the agent's fetcher cache."),
  outputFile: shown(word, 'Where the file is saved, relative to the sandbox.'),
});

const variables = z.union([variableName, z.array(variableName)], 'must be the name of a variable, or a list of names');

const NEEDS_SERVICE_PORT = 'must be "auto", or a whole number from 1 to 65535';
const servicePort = z.union([z.int(NEEDS_SERVICE_PORT).min(1).max(65_535), z.literal('auto')], NEEDS_SERVICE_PORT);

export const port = section({
  name: shown(word, 'A name that no other port of the task has.', { required: true }),
  port: shown(portNumber, 'A fixed host port. Tasks with the same one never share an agent.', {
    absent: 'any offered',
  }),
  env: shown(variables, 'A variable, or a list of them, that carries the host port.', { as: (env) => [env].flat() }),
  containerPort: shown(portNumber, 'The port inside a `bridge` or `user` network.', { absent: 'the host port' }),
  protocol: shown(z.enum(['tcp', 'udp', 'udp,tcp']), '`tcp`, `udp` or `udp,tcp`.', { absent: '`tcp`' }),
  servicePort: shown(servicePort, 'Where a load balancer should listen, or `auto` for a free port.', {
    restarts: false,
  }),
  labels: shown(labels, 'Labels that are published with the port.'),
});

const volume = section({
  containerPath: shown(word, 'Where the task sees the volume.', { required: true }),
  hostPath: shown(word, 'Where the volume is on the agent.', { required: true }),
  mode: shown(z.enum(['ro', 'rw']), '`rw` lets the task write, and `ro` does not.', { stored: 'rw' }),
  shared: shown(
    z.boolean(),
    "With sidecars: `hostPath` is one name that means the same directory to all, such as a persistent volume's `path`.",
    { absent: '`false`', as: (is) => is || undefined },
  ),
});

const parameter = section({
  key: shown(word, "The option's name. Mesos refuses `name`.", { required: true }),
  value: secret(looseText, "The option's value.", { required: true }),
});

export const container = section({
  type: shown(z.enum(['docker', 'mesos']), 'The containerizer: `docker` or `mesos`.', {
    stored: 'docker',
    displaces: ['privileged', 'parameters', 'useImageUser'],
    displacesIf: (type) => type === 'mesos',
  }),
  image: shown(word, 'The image to run. Docker needs one.'),
  network: shown(z.enum(['host', 'bridge', 'none', 'user']), '`host`, `bridge`, `user`, or with Docker `none`.', {
    absent: '`host`',
    displaces: ['networkName'],
    displacesIf: (own, ofJob) => own !== ofJob,
  }),
  networkName: shown(word, 'The `user` network to join. With `mesos`, it can also name the bridge.'),
  forcePull: shown(z.boolean(), 'Pull the image for each task.', { absent: '`false`' }),
  pullConfig: shown(pullConfig, "The login for the image's registry, never a stored secret. Not for Docker."),
  privileged: shown(z.boolean(), 'Run a privileged container. Only for Docker.', { absent: '`false`' }),
  volumes: shown(z.array(volume), 'Paths of the agent that are mounted in the container.'),
  parameters: shown(z.array(parameter), 'Options for `docker run`. Only for Docker.'),
  useImageUser: shown(z.boolean(), "Run as the image's user, despite `user`. Only for Docker.", { absent: '`false`' }),
});

/** Keys are sorted, and `useImageUser` stays out where it has no effect, so that equal tasks have equal JSON. */
function containerOf({ useImageUser, ...given }: ContainerSpec, { user }: { user?: string }): ContainerSpec {
  const container = sortedByKey(given);
  return useImageUser && dockerUserOf({ user, container }) !== undefined ? { ...container, useImageUser } : container;
}

export const executor = section({
  type: shown(z.enum(['custom']), 'The only type is `custom`.', { stored: 'custom' }),
  name: shown(word, "The executor's name.", { absent: "the scheduler's `--executor-name`" }),
  data: secret(z.string(), "The task's data, as text.", { displaces: ['dataBase64'] }),
  dataBase64: secret(z.base64('must be base64'), "The task's data, in base64.", { displaces: ['data'] }),
});

export const checkedPort = z.union([word, wholeNumber(1, 65_535)], 'must be the name of a port, or a number');
const probedPort = shown(checkedPort, "The name of one of the task's ports, or a number.", { required: true });
const NEEDS_FAILURES = 'must be a whole number above 0, or "never"';
const failures = z.union([z.uint32(NEEDS_FAILURES).min(1), z.literal('never')], NEEDS_FAILURES);
export const NEEDS_PROBE = 'must be a map with http, tcp or command';

export const httpProbe = section({
  port: probedPort,
  path: shown(text.regex(/^\//, 'must start with "/"'), 'The path to request.', { mask: redactQuery }),
  scheme: shown(z.enum(['http', 'https']), '`http` or `https`.', { absent: '`http`' }),
});

export const healthCheck = section({
  http: shown(httpProbe, 'Check by sending a request.', { displaces: ['tcp', 'command', 'shareEnv'] }),
  tcp: shown(section({ port: probedPort }), 'Check by connecting.', { displaces: ['http', 'command', 'shareEnv'] }),
  command: shown(word, 'Check by running this text in a shell.', { mask: redactUrisIn, displaces: ['http', 'tcp'] }),
  shareEnv: shown(z.boolean(), "Whether the command gets the task's variables.", { absent: '`true`' }),
  delay: shown(wait, 'The wait before the first check.', { absent: '`15s`' }),
  interval: shown(positiveDuration, 'The wait between checks.', { absent: '`10s`' }),
  timeout: shown(positiveDuration, 'How long one check may take.', { absent: '`20s`' }),
  gracePeriod: shown(wait, 'Failures do not count for this long, or until a check passes.', { absent: '`10s`' }),
  maxFailures: shown(failures, 'The task is killed after this many failures in a row, or `never`.', {
    absent: '`3`',
    // Mesos has no "never", but no check fails this often in a row.
    as: (count) => (count === 'never' ? 2 ** 32 - 1 : count),
  }),
});

function healthCheckOf({ http, tcp, command = '', ...rest }: Resolved<typeof healthCheck.keys>): HealthCheckSpec {
  if (http) return { type: 'http', ...http, ...rest };
  return tcp ? { type: 'tcp', ...tcp, ...rest } : { type: 'command', command, ...rest };
}

const namedValue = z.enum(['hostname', 'agentId', 'taskId', 'instance', 'ports', 'scheduledTime', ...GANG_VALUES]);
const launchValue = z.union(
  [namedValue, peersAtPort],
  `must be one of ${[...namedValue.options, 'peers:PORT'].map((value) => `"${value}"`).join(', ')}`,
);

const ownKeys = {
  resources: shown(resources, 'What each task needs. It can also name any other scalar that agents offer.', {
    required: true,
    as: (all) => amountsFrom(Number.MIN_VALUE, all),
  }),
  resourceLimits: shown(resourceLimits, 'How far a task may [go beyond](#resource-limits) its `resources`.', {
    as: (limits) => unlessEmpty(limits),
  }),
  revocable: shown(z.boolean(), 'Take cpus from the revocable pool.', {
    absent: '`false`',
    as: (is) => is || undefined,
  }),
  reservations: shown(
    z.enum(['any', 'reserved', 'unreserved']),
    'Take only `reserved` or only `unreserved` [resources](#reserved-resources), or `any`.',
    { absent: '`any`', as: (part) => (part === 'any' ? undefined : part) },
  ),
  command: shown(
    z.union([word, z.array(looseText).min(1, 'must not be empty')], 'must be text for a shell, or a list of words'),
    "Text runs in a shell. A list is the program and its arguments. Both replace an image's entry point.",
    { absent: "the image's own", mask: redactUrisIn, displaces: ['args'] },
  ),
  args: shown(z.array(looseText), "Arguments for the image's entry point, when there is no `command`.", {
    mask: redactUrisIn,
    displaces: ['command'],
    as: (args) => unlessEmpty(args),
  }),
  user: shown(word, 'The user that runs the task.', { absent: "the scheduler's `--user`" }),
  uris: shown(
    z.array(z.union([word, uri], 'must be an address, or a map with "uri"')),
    'Files that are fetched into the sandbox before the task starts. Each is an address or a map.',
    { mask: redactUri, as: (uris) => unlessEmpty(uris)?.map((at) => (typeof at === 'string' ? { uri: at } : at)) },
  ),
  env: secret(sortedMap(variableName, looseText), 'Environment variables.', { as: (env) => unlessEmpty(env) }),
  launchEnv: shown(
    sortedMap(variableName, launchValue),
    'Variables that are set at launch. Each is `hostname`, `agentId`, `taskId`, `instance`, `ports` (all, with commas), or [`scheduledTime`](schedules.md#children). A [gang](gangs.md#what-members-are-told) also has `gangSize`, `gangAttempt`, `peers` and `peers:PORT`.',
    { as: (env) => withoutGangValues(withoutScheduledTime(env)) },
  ),
  secrets: shown(z.array(taskSecret), 'Secrets for the task. Each has a `name` or a `reference`.', {
    // The rules leave only the forms that the builder knows.
    as: (all) => unlessEmpty(all) as readonly SecretSpec[] | undefined,
  }),
  labels: shown(labels, 'Labels for each task, which the endpoints list too.', { as: (all) => unlessEmpty(all) }),
  ports: shown(z.array(port).max(MAX_PORTS, `must number at most ${MAX_PORTS}`), 'The host ports of each task.', {
    as: (ports) => unlessEmpty(ports),
  }),
  container: shown(container, 'The container that the task runs in.', { needs: ['user'], as: containerOf }),
  executor: shown(executor, 'Run the command as an executor of your own.', {
    as: ({ data, ...rest }) =>
      data === undefined ? rest : { ...rest, dataBase64: Buffer.from(data).toString('base64') },
  }),
  healthCheck: shown(z.union([healthCheck, z.literal(false)], NEEDS_PROBE), 'How to tell that the task is healthy.', {
    as: (check) => (check ? healthCheckOf(check) : undefined),
  }),
  readiness: shown(z.union([readiness, z.literal(false)], NEEDS_PROBE), 'How to tell that the task can serve.', {
    as: (check) => (check ? readinessOf(check) : undefined),
  }),
  killGracePeriod: shown(wait, 'The wait between SIGTERM and SIGKILL. With `0s`, the task is killed at once.', {
    absent: `\`${formatDuration(DEFAULT_KILL_GRACE_PERIOD_MS)}\``,
  }),
  timeLimit: shown(positiveDuration, 'A task that runs for longer is stopped, and fails.'),
};

const sidecarContainer = section({
  type: shown(z.enum(['docker', 'mesos']), 'A sidecar can have only `mesos`.', {
    absent: '`mesos`',
    as: () => undefined,
  }),
  image: shown(word, 'The image to run.'),
  forcePull: container.keys.forcePull,
  pullConfig: container.keys.pullConfig,
  volumes: container.keys.volumes,
});

export const sidecar = section({
  name: shown(jobName, 'A name that no other sidecar of the task has.', { required: true }),
  resources: { ...ownKeys.resources, about: 'What the sidecar needs, besides what the main task does.' },
  resourceLimits: { ...ownKeys.resourceLimits, about: 'How far the sidecar may go beyond its `resources`.' },
  command: ownKeys.command,
  args: ownKeys.args,
  user: shown(word, 'The user that runs the sidecar.', { absent: "the main task's" }),
  uris: ownKeys.uris,
  env: ownKeys.env,
  launchEnv: ownKeys.launchEnv,
  secrets: ownKeys.secrets,
  labels: { ...ownKeys.labels, about: 'Labels for the sidecar.' },
  ports: ownKeys.ports,
  container: shown(sidecarContainer, "The sidecar's container, which is in the main task's network."),
  healthCheck: ownKeys.healthCheck,
  readiness: ownKeys.readiness,
  killGracePeriod: ownKeys.killGracePeriod,
});

function executorAmount(
  name: keyof typeof LEAST_EXECUTOR_RESOURCES,
  schema: z.ZodType<number>,
): Key<z.ZodType<number>, object> {
  const least = LEAST_EXECUTOR_RESOURCES[name];
  const enough = schema.refine((given) => given >= least, `must be at least ${least}, or Mesos refuses the executor`);
  return shown(enough, `The executor's ${name}: at least ${least}.`, { default: DEFAULT_EXECUTOR_RESOURCES[name] });
}

const executorResources = section({
  cpus: executorAmount('cpus', amount),
  mem: executorAmount('mem', size),
  disk: executorAmount('disk', size),
});

interface Beside {
  readonly sidecars?: readonly unknown[];
}

export const taskKeys = {
  ...ownKeys,
  sidecars: shown(
    z.array(sidecar).max(MAX_SIDECARS, `must number at most ${MAX_SIDECARS}`),
    `Up to ${MAX_SIDECARS} further tasks that run [beside each task](sidecars.md).`,
    { as: (all) => unlessEmpty(all) },
  ),
  sharedDirs: shown(
    z.array(word).max(64, 'must number at most 64'),
    'Directories that a task shares with its sidecars.',
    {
      needs: ['sidecars'],
      as: (all, { sidecars }: Beside) => (sidecars?.length ? unlessEmpty(all.toSorted()) : undefined),
    },
  ),
  executorResources: shown(executorResources, 'What the executor of a task with sidecars takes.', {
    needs: ['sidecars'],
    as: (given, { sidecars }: Beside) =>
      sidecars?.length && !isDeepStrictEqual(given, DEFAULT_EXECUTOR_RESOURCES) ? given : undefined,
  }),
};

export const TASK = shapeOf(section(taskKeys));
