import { posix } from 'node:path';
import { checkEach, checkName, checkObject } from './checks.js';
import { MAX_SECRET_BYTES } from './defaults.js';
import { invalidTask } from './errors.js';
import { asOneTask } from './pod.js';
import type { ContainerSpec, NamedSecret, SecretReference, SecretSpec, SecretValues, TaskSpec } from './task-spec.js';

/** Any field of any form, since a caller's mistake may mix them. */
type GivenSecret = Partial<Record<'name' | 'reference' | 'key' | 'env' | 'file' | 'value', unknown>>;

const LONE_SURROGATE = /\p{Cs}/u;

export function isNamed(secret: SecretSpec): secret is NamedSecret {
  return secret.name !== undefined;
}

/** Call once the spec's variables, ports and container are known to be valid. */
export function checkSecrets(spec: TaskSpec): void {
  const { env, launchEnv, ports, container } = spec;
  const variables = new Set([
    ...Object.keys({ ...env, ...launchEnv }),
    ...(ports ?? []).flatMap((port) => port.env ?? []),
  ]);
  const paths = new Set(container?.volumes?.map(({ containerPath }) => posix.normalize(containerPath)));
  checkEach(spec.secrets, 'secrets', (secret, place) => {
    checkObject(secret, place);
    checkNoValue(secret, place);
    if (isNamed(secret)) checkNamed(secret, place, spec);
    else checkReferenced(secret, place, spec);
    if (secret.env !== undefined) claimVariable(secret.env, `${place}.env`, variables);
    if (secret.file !== undefined) claimFile(secret.file, `${place}.file`, paths);
  });
}

export function checkPullConfig(config: SecretReference, { type, image }: ContainerSpec): void {
  const place = 'container.pullConfig';
  if (type === 'docker') {
    throw invalidTask(place, 'works only with the container type "mesos": for Docker, give the agents --docker_config');
  }
  if (image === undefined) throw invalidTask(place, 'needs container.image');
  checkObject(config, place);
  checkNoValue(config, place);
  if ((config as GivenSecret).name !== undefined) {
    throw invalidTask(`${place}.name`, "is refused, since the master publishes a task's container: give a reference");
  }
  checkReference(config, place);
}

/** Throws a `TaskBuildError` with the code `invalid-task`, unless a task of this valid spec can be given these values. */
export function validateSecretValues(spec: TaskSpec, values: SecretValues | undefined): void {
  const { secrets } = asOneTask(spec);
  let bytes = 0;
  for (const { name } of secrets?.filter(isNamed) ?? []) {
    const place = `The value of the secret ${JSON.stringify(name)}`;
    const value = values?.[name];
    if (typeof value !== 'string') throw invalidTask(place, 'must be given in secretValues, as text');
    if (value.includes('\0')) throw invalidTask(place, 'must not hold a NUL byte, which no variable can');
    if (LONE_SURROGATE.test(value)) throw invalidTask(place, 'must be valid Unicode');
    bytes += Buffer.byteLength(value);
  }
  if (bytes > MAX_SECRET_BYTES) {
    throw invalidTask("A task's secrets", `must come to at most ${MAX_SECRET_BYTES / 1024} KiB in all`);
  }
}

function checkNamed(secret: GivenSecret, place: string, { executor }: TaskSpec): void {
  checkName(secret.name, `${place}.name`);
  if (secret.reference !== undefined) throw invalidTask(place, 'must have a name or a reference, not both');
  if (secret.key !== undefined) throw invalidTask(`${place}.key`, 'goes only with a reference');
  if (secret.file !== undefined) {
    throw invalidTask(
      `${place}.file`,
      "is refused, since the master publishes a task's volumes: use env or a reference",
    );
  }
  if (executor) {
    throw invalidTask(place, "must be a reference, since the master publishes a custom executor's variables");
  }
  checkName(secret.env, `${place}.env`);
}

function checkReferenced(secret: GivenSecret, place: string, { container }: TaskSpec): void {
  if (secret.reference === undefined) throw invalidTask(place, 'must have a name or a reference');
  checkReference(secret, place);
  if (container?.type === 'docker') {
    throw invalidTask(`${place}.reference`, 'is not resolved for Docker: use a name, or the container type "mesos"');
  }
  if (secret.env === undefined && secret.file === undefined) throw invalidTask(place, 'must have env or file');
}

function checkReference(given: GivenSecret, place: string): void {
  checkName(given.reference, `${place}.reference`);
  if (given.key !== undefined) checkName(given.key, `${place}.key`);
}

function checkNoValue({ value }: GivenSecret, place: string): void {
  if (value === undefined) return;
  throw invalidTask(`${place}.value`, 'must not be in a spec, which is cached: name the secret, and pass secretValues');
}

/** Mesos lets a plain variable win over a secret one, so the task would silently lack its secret. */
function claimVariable(name: string, place: string, taken: Set<string>): void {
  checkName(name, place);
  if (/[=\0]/.test(name)) throw invalidTask(place, 'must be only the name of a variable');
  if (taken.has(name)) throw invalidTask(place, 'names a variable that the task already has');
  taken.add(name);
}

/** The agent makes the file as root, and does not check where its path leads. */
function claimFile(path: string, place: string, taken: Set<string>): void {
  checkName(path, place);
  if (path.split('/').includes('..') || /(^|\/)\.?$|\0/.test(path)) {
    throw invalidTask(place, 'must be the path of a file, without ".."');
  }
  const normal = posix.normalize(path);
  if (taken.has(normal)) throw invalidTask(place, 'is already the path of another secret or a volume');
  taken.add(normal);
}
