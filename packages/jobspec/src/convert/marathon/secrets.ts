// An app declares its secrets by name, and uses them in variables, in volumes and for pulling its image.
import type { ContainerSpec } from '@paceline/taskbuilder';
import type { JobSpec } from '../../job-spec.js';
import { isMap, unlessEmpty } from '../../plain-data.js';
import type { Fields } from '../fields.js';

const NOT_FOR_DOCKER = 'the Docker containerizer resolves no reference to a secret. Set container.type to MESOS, or';

export function convertSecrets(
  app: Fields,
  container: ContainerSpec | undefined,
): Pick<JobSpec, 'secrets' | 'container'> {
  const declared = app.map('secrets');
  const sources = new Map(declared.keys.map((name) => [name, declared.map(name).text('source')]));
  const referenceIn = (use: Fields, remedyForDocker: string): { reference: string }[] => {
    const reference = sources.get(use.text('secret') ?? '');
    if (reference === undefined) use.invalid('secret', 'must name one of the app\'s "secrets" that has a "source"');
    else if (container?.type === 'docker') use.unsupported([], `${NOT_FOR_DOCKER} ${remedyForDocker}`);
    else return [{ reference }];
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
  if (secrets ?? pullConfig)
    app.note('secrets', 'each source became a reference, so the agents need a secret resolver');
  return { secrets, container: container && { ...container, pullConfig } };
}
