import { isCheckedByMesos, type ContainerSpec, type UriSpec } from '@paceline/taskbuilder';
import type { JobSpec, TaskFields } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { keepImageUser, NO_CHECK_BY_EXECUTOR, seconds, shellWord } from '../common.js';
import type { Fields } from '../fields.js';
import { convertContainer } from './container.js';
import { convertEnvironment, type Identity } from './environment.js';
import { convertHealthChecks } from './health.js';
import { convertAppVolumes } from './persistent.js';
import { convertPolicy, type Scheduling } from './policy.js';
import { convertPorts } from './ports.js';
import { convertReadiness } from './readiness.js';
import { convertResourceLimits } from './resource-limits.js';
import { convertResources } from './resources.js';
import { convertRoles } from './roles.js';
import { checkCalledNames, checkRoutingLabels } from './routing.js';
import { convertSecrets } from './secrets.js';

/** A saved answer tells what runs, too. */
const STATUS_KEYS = [
  ...['tasks', 'tasksStaged', 'tasksRunning', 'tasksHealthy', 'tasksUnhealthy', 'taskStats', 'tasksStats'],
  ...['deployments', 'lastTaskFailure', 'readinessCheckResults', 'versionInfo'],
];

const UNSUPPORTED = {
  check: 'checks other than the health check are not supported. To hold traffic back, use "readinessChecks"',
  executorResources: 'only the executor of a pod has resources of its own',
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
  checkCalledNames(app, ['cmd', 'args', 'fetch', 'uris', 'healthChecks'], ['env', 'labels']);
  checkCalledNames(app.map('container').map('docker'), ['image', 'parameters']);
  const persistentVolumes = convertAppVolumes(app);
  const isResident = persistentVolumes !== undefined;
  return {
    name: identity.name,
    kind: 'service',
    instances,
    resources,
    resourceLimits: convertResourceLimits(app, resources),
    ...convertRoles(app, app, { isDcos, isResident }),
    ...program,
    user,
    uris: unlessEmpty(convertFetch(app)),
    env,
    launchEnv: unlessEmpty(launchEnv),
    secrets,
    labels: unlessEmpty(labels),
    ports: unlessEmpty([...new Set(ports)]),
    container: keepImageUser(container, user, app),
    persistentVolumes,
    healthCheck,
    readiness: convertReadiness(app, ports, isCheckedByMesos({ container, ...program })),
    killGracePeriod: killGraceSeconds === undefined ? undefined : seconds(killGraceSeconds),
    ...convertPolicy(schedulingOf(app), { instances, tasks: [{ container, healthCheck }], isResident }),
  };
}

function schedulingOf(app: Fields): Scheduling {
  const upgrade = app.map('upgradeStrategy');
  return { policy: app, placement: app, upgrade, backoff: [app, 'backoffSeconds', 'maxLaunchDelaySeconds'] };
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
  const fetched = app.maps('fetch').map(convertArtifact);
  // A saved answer lists each address in both spellings.
  const known = new Set(fetched.map(({ uri }) => uri));
  const older = app.texts('uris').filter((uri) => !known.has(uri));
  return [...fetched, ...older.map((uri) => ({ uri, extract: ARCHIVE.test(uri) }))];
}

export function convertArtifact(artifact: Fields): UriSpec {
  return {
    uri: artifact.text('uri') ?? '',
    executable: artifact.flag('executable') || undefined,
    extract: artifact.flag('extract'),
    cache: artifact.flag('cache') || undefined,
    outputFile: outputFileOf(artifact),
  };
}

function outputFileOf(artifact: Fields): string | undefined {
  const [destPath, older] = [artifact.text('destPath'), artifact.text('outputFile')];
  if (destPath && older && destPath !== older) artifact.unsupported('outputFile', 'it differs from destPath. Keep one');
  return destPath ?? older;
}
