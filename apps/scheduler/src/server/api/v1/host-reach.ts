// The ways in which a task can reach beyond its sandbox, into its agent.
import { posix } from 'node:path';
import type { JobOverride } from '@paceline/jobspec';
import type { TaskSpec } from '@paceline/taskbuilder';

type Container = NonNullable<TaskSpec['container']>;
type Uri = NonNullable<TaskSpec['uris']>[number];

/** Mesos copies a path from the agent's disk, and hands any other scheme to Hadoop, which can read that disk too. */
const REMOTE_URI = /^(https?|ftps?|s?hftp|(s?web)?hdfs|s3[an]?|gs|oss|wasbs?|abfss?):\/\//i;
/** The names that Mesos' fetcher unpacks. */
const ARCHIVE = /\.(tar|tgz|tbz2|txz|zip|gz|bz2|xz)$/i;
/** They choose the code that an executor loads or starts. */
const EXECUTOR_VARIABLE = /^((LD|MESOS|LIBPROCESS)_.*|PATH|GCONV_PATH|BASH_ENV|DOCKER_(HOST|CONFIG))$/s;

/** Each is a clause that starts with its key. `ofVariables` has those of the variables that an outline leaves out. */
export function hostReachOf(task: TaskSpec, ofVariables: readonly string[]): string[] {
  const { container, executor, uris = [], secrets = [], ports = [] } = task;
  // Mesos gives a task's variables to its own executor too. For a task with an image, that runs on the agent as root.
  const ofExecutor =
    container?.image === undefined || executor
      ? []
      : [
          ...ofVariables,
          ...ofNames(
            'secrets',
            secrets.flatMap(({ env }) => env ?? []),
          ),
          ...ofNames(
            'ports',
            ports.flatMap(({ env }) => env ?? []),
          ),
        ];
  return [
    ...ofExecutor,
    ...(container ? ofContainer(container, uris.some(isUnpacked)) : []),
    ...uris.flatMap(({ uri, outputFile }, at) => [
      !REMOTE_URI.test(uri) && `uris[${at}] is not an address on the network, so it may be a file of the agent`,
      outputFile !== undefined && leavesSandbox(outputFile) && `uris[${at}].outputFile is outside the sandbox`,
    ]),
    ...secrets.map((secret, at) => 'reference' in secret && `secrets[${at}].reference reads the agent's secrets`),
  ].filter((clause) => clause !== false);
}

/**
 * The command executor of a task with an image is root, and runs a check's command as itself. Docker runs one as the
 * container's user, and so does a pod's executor.
 */
export function reachOfChecks({ container, executor, sidecars, healthCheck, readiness }: TaskSpec): string[] {
  if (container?.type !== 'mesos' || container.image === undefined || executor || sidecars) return [];
  return Object.entries({ healthCheck, readiness })
    .filter(([, check]) => check?.type === 'command')
    .map(
      ([key]) => `${key}.command runs as root with an image of type mesos (an http or tcp check can be used instead)`,
    );
}

/** For a job, an override or a sidecar as it is written, so that a large `env` is searched once and not for each override. */
export function reachOfVariables({ env, launchEnv }: Pick<JobOverride, 'env' | 'launchEnv'>): string[] {
  return [...ofNames('env', Object.keys(env ?? {})), ...ofNames('launchEnv', Object.keys(launchEnv ?? {}))];
}

function ofNames(key: string, names: readonly string[]): string[] {
  const name = names.find((one) => EXECUTOR_VARIABLE.test(one));
  return name === undefined
    ? []
    : [`${key} sets ${name} for Mesos' executor too (the image or the command can set it instead)`];
}

function ofContainer(container: Container, unpacksArchive: boolean): (string | false)[] {
  const { type, image, networkName, privileged, parameters = [], pullConfig, volumes = [] } = container;
  const isDocker = type === 'docker';
  return [
    privileged === true && 'container.privileged is set',
    parameters.length > 0 && 'container.parameters are set',
    pullConfig !== undefined && "container.pullConfig reads the agent's secrets",
    // Both become words of `docker run`.
    isDocker && image?.startsWith('-') === true && 'container.image would be an option of Docker',
    isDocker && networkName?.includes(':') === true && "container.networkName joins another container's network",
    ...volumes.flatMap(({ hostPath, containerPath }, at) => [
      leavesSandbox(hostPath)
        ? `container.volumes[${at}].hostPath is outside the sandbox`
        : unpacksArchive &&
          posix.normalize(`${hostPath}/`) !== './' &&
          `container.volumes[${at}].hostPath could be a link that an archive in uris puts there`,
      climbsOut(containerPath) && `container.volumes[${at}].containerPath climbs out of the sandbox`,
      image === undefined &&
        posix.isAbsolute(containerPath) &&
        `container.volumes[${at}].containerPath is a path of the agent, since the task has no image`,
    ]),
  ];
}

function isUnpacked({ uri, outputFile, extract, executable }: Uri): boolean {
  const names = outputFile === undefined ? [uri, uri.replace(/[?#].*/s, '')] : [outputFile];
  return extract !== false && executable !== true && names.some((name) => ARCHIVE.test(name));
}

/** A colon follows a drive's letter on Windows, and ends the path for Docker. */
function leavesSandbox(path: string): boolean {
  return /^\s*[/\\]|:/.test(path) || climbsOut(path);
}

/** A backslash parts a path on Windows, and is a part of a name elsewhere. */
function climbsOut(path: string): boolean {
  return [path, path.replaceAll('\\', '/')].some((form) => posix.normalize(form).split('/')[0] === '..');
}
