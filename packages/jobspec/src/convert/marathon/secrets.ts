// An app declares its secrets by name, and uses them in variables, in volumes and for pulling its image.
import type { ContainerSpec } from '@paceline/taskbuilder';
import type { JobSpec } from '../../job-spec.js';
import { isMap, unlessEmpty } from '../../plain-data.js';
import type { Fields } from '../fields.js';

const NOT_FOR_DOCKER = 'the Docker containerizer resolves no reference to a secret. Set container.type to MESOS, or';

/** Gives the secret that a map such as `{ secret: 'db' }` names, or none after saying why. */
export type SecretFinder = (use: Fields) => { reference: string }[];

export function secretFinder(owner: Fields): SecretFinder {
  const declared = owner.map('secrets');
  const sources = new Map(declared.keys.map((name) => [name, declared.map(name).text('source')]));
  return (use) => {
    const name = use.text('secret') ?? '';
    // The example in Marathon's own reference gives the source in place of the name.
    const reference = sources.get(name) ?? [...sources.values()].find((source) => source === name);
    if (reference !== undefined) return [{ reference }];
    use.invalid('secret', 'must name one of the "secrets" that has a "source"');
    return [];
  };
}

export function noteResolver(owner: Fields): void {
  owner.note('secrets', 'each source became a reference, so the agents need a secret resolver');
}

export function convertSecrets(
  app: Fields,
  container: ContainerSpec | undefined,
): Pick<JobSpec, 'secrets' | 'container'> {
  const findSecret = secretFinder(app);
  const referenceIn = (use: Fields, remedyForDocker: string): { reference: string }[] => {
    const found = findSecret(use);
    if (found.length === 0 || container?.type !== 'docker') return found;
    use.unsupported([], `${NOT_FOR_DOCKER} ${remedyForDocker}`);
    return [];
  };

  const storeIt = 'store the value with "paceline secret set" and name it in the job\'s "secrets", for a variable';
  const env = app.map('env');
  const variables = env.keys
    .filter((name) => isMap(env.raw(name)))
    .flatMap((name) => referenceIn(env.map(name), storeIt).map((secret) => ({ ...secret, env: name })));
  const files = app
    .map('container')
    .maps('volumes')
    .filter((volume) => volume.has('secret'))
    .flatMap((volume) =>
      referenceIn(volume, storeIt).map((secret) => ({ ...secret, file: volume.text('containerPath') })),
    );
  const docker = app.map('container').map('docker');
  const [pullConfig] = docker.uses('pullConfig')
    ? referenceIn(docker.map('pullConfig'), 'give the agents --docker_config')
    : [];

  const secrets = unlessEmpty([...variables, ...files]);
  if (secrets ?? pullConfig) noteResolver(app);
  return { secrets, container: container && { ...container, pullConfig } };
}
