import type { ContainerSpec, UriSpec } from '@paceline/taskbuilder';
import type { JobSpec, TaskFields } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { defaultMem, keepImageUser, MIN_CPUS, NO_CHECK_BY_EXECUTOR, seconds, shellWord } from '../common.js';
import type { Fields } from '../fields.js';
import { convertContainer } from './container.js';
import { convertEnvironment, type Identity } from './environment.js';
import { convertHealthChecks } from './health.js';
import { convertPolicy } from './policy.js';
import { convertPorts } from './ports.js';
import { convertResourceLimits } from './resource-limits.js';
import { convertRoles } from './roles.js';
import { checkCalledNames, checkRoutingLabels } from './routing.js';
import { convertSecrets } from './secrets.js';

/** A saved answer tells what runs, too. */
const STATUS_KEYS = [
  ...['tasks', 'tasksStaged', 'tasksRunning', 'tasksHealthy', 'tasksUnhealthy', 'taskStats', 'tasksStats'],
  ...['deployments', 'lastTaskFailure', 'readinessCheckResults', 'versionInfo'],
];

const UNSUPPORTED = {
  readinessChecks: 'readiness checks are not supported. An update waits for the health check alone',
  check: 'checks other than the health check are not supported',
  residency: 'resident tasks are not supported',
  executorResources: 'an executor cannot have resources of its own',
  storeUrls: 'there is no artifact store. Use "fetch"',
  tty: 'a task cannot have a terminal',
};

const ARCHIVE = /^[^?#]*\.(tar|tar\.bz2|tar\.xz|gz|tgz|tbz2|txz|zip)($|[?#])/;

export function convertApp(app: Fields, identity: Identity, isDcos: boolean): JobSpec {
  app.skip(...STATUS_KEYS);
  for (const [key, reason] of Object.entries(UNSUPPORTED)) app.refuse(key, reason);
  const resources = convertResources(app);
  const labels = app.textMap('labels');
  const { container, secrets } = convertSecrets(app, convertContainer(app));
  const { env, launchEnv, ports } = convertEnvironment(app, {
    ...identity,
    resources,
    labels,
    container,
    ports: convertPorts(app, container),
  });
  const program = convertCommand(app, container);
  if (program.executor) app.refuse('healthChecks', NO_CHECK_BY_EXECUTOR);
  const healthCheck = program.executor ? undefined : convertHealthChecks(app, ports, container);
  const instances = app.number('instances') ?? 1;
  const killGraceSeconds = app.number('taskKillGracePeriodSeconds');
  const user = app.text('user');
  checkRoutingLabels(app);
  checkCalledNames(app);
  return {
    name: identity.name,
    kind: 'service',
    instances,
    resources,
    resourceLimits: convertResourceLimits(app, resources),
    ...convertRoles(app, isDcos),
    ...program,
    user,
    uris: unlessEmpty(convertFetch(app)),
    env,
    launchEnv: unlessEmpty(launchEnv),
    secrets,
    labels: unlessEmpty(labels),
    ports: unlessEmpty([...new Set(ports)]),
    container: keepImageUser(container, user, app),
    healthCheck,
    killGracePeriod: killGraceSeconds === undefined ? undefined : seconds(killGraceSeconds),
    ...convertPolicy(app, { instances, container, healthCheck }),
  };
}

function convertResources(app: Fields): Record<string, number> {
  const cpus = app.number('cpus') ?? 1;
  if (cpus < MIN_CPUS) app.note('cpus', `raised to ${MIN_CPUS}, the least that a task can have`);
  const [disk, gpus] = [app.number('disk'), app.number('gpus')];
  return {
    cpus: Math.max(cpus, MIN_CPUS),
    mem: (app.number('mem') ?? 128) || defaultMem(app, 'mem'),
    ...(disk && { disk }),
    ...(gpus && { gpus }),
  };
}

function convertCommand(app: Fields, container?: ContainerSpec): Pick<TaskFields, 'command' | 'args' | 'executor'> {
  const [cmd, args, executor = '//cmd'] = [app.text('cmd'), app.texts('args'), app.text('executor')];
  if (cmd !== undefined && args.length > 0) app.unsupported('args', 'an app cannot have both cmd and args');
  if (executor !== '//cmd') {
    const program = shellWord(executor);
    const command = `chmod ug+rx ${program} && exec ${program} ${cmd ?? args.join(' ')}`.trimEnd();
    return { command, executor: { type: 'custom' } };
  }
  if (cmd !== undefined) return { command: cmd };
  if (container?.image) return { args: unlessEmpty(args) };
  if (args.length === 0) app.invalid('cmd', 'is missing: an app needs cmd, args or a container image');
  return { command: args };
}

function convertFetch(app: Fields): (string | UriSpec)[] {
  const fetched = app.maps('fetch').map((artifact) => ({
    uri: artifact.text('uri') ?? '',
    executable: artifact.flag('executable') || undefined,
    extract: artifact.flag('extract'),
    cache: artifact.flag('cache') || undefined,
    outputFile: outputFileOf(artifact),
  }));
  // A saved answer lists each address in both spellings.
  const known = new Set(fetched.map(({ uri }) => uri));
  const older = app.texts('uris').filter((uri) => !known.has(uri));
  return [...fetched, ...older.map((uri) => ({ uri, extract: ARCHIVE.test(uri) }))];
}

function outputFileOf(artifact: Fields): string | undefined {
  const [destPath, older] = [artifact.text('destPath'), artifact.text('outputFile')];
  if (destPath && older && destPath !== older) artifact.unsupported('outputFile', 'it differs from destPath. Keep one');
  return destPath ?? older;
}
