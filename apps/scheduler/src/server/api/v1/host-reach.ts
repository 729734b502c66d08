// The ways in which a task can reach beyond its sandbox, into its agent.
import { posix } from 'node:path';
import type { TaskSpec } from '@paceline/taskbuilder';

type Container = NonNullable<TaskSpec['container']>;
type Uri = NonNullable<TaskSpec['uris']>[number];

/** Mesos copies a path from the agent's disk, and hands any other scheme to Hadoop, which can read that disk too. */
const REMOTE_URI = /^(https?|ftps?|s?hftp|(s?web)?hdfs|s3[an]?|gs|oss|wasbs?|abfss?):\/\//i;
/** The names that Mesos' fetcher unpacks. */
const ARCHIVE = /\.(tar|tgz|tbz2|txz|zip|gz|bz2|xz)$/i;

/** Each is a clause that starts with its key. */
export function hostReachOf({ container, uris = [], secrets = [] }: TaskSpec): string[] {
  return [
    ...(container ? ofContainer(container, uris.some(isUnpacked)) : []),
    ...uris.flatMap(({ uri, outputFile }, at) => [
      !REMOTE_URI.test(uri) && `uris[${at}] is not an address on the network, so it may be a file of the agent`,
      outputFile !== undefined && leavesSandbox(outputFile) && `uris[${at}].outputFile is outside the sandbox`,
    ]),
    ...secrets.map((secret, at) => 'reference' in secret && `secrets[${at}].reference reads the agent's secrets`),
  ].filter((clause) => clause !== false);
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
