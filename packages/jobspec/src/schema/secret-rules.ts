// What must hold of a task's secrets. The master publishes a task's container and its executor's variables, so a
// stored secret may go only into the variables of the task's own command.
import { posix } from 'node:path';
import type { JobOverride } from '../job-spec.js';
import { quoted, type Path } from '../problems.js';

type Report = (path: Path, text: string) => void;
type Secret = NonNullable<JobOverride['secrets']>[number];
type Mistake = readonly [key: keyof Secret | undefined, text: string];

export function checkSecrets(task: JobOverride, report: Report): void {
  const paths = new Set(task.container?.volumes?.map(({ containerPath }) => posix.normalize(containerPath)));
  task.secrets?.forEach((secret, index) => {
    const [key, text] =
      (secret.name === undefined ? mistakeInReferenced(secret, task, paths) : mistakeInStored(secret, task)) ?? [];
    if (text !== undefined) report(['secrets', index, ...(key ? [key] : [])], text);
  });
}

function mistakeInStored({ reference, key, env, file }: Secret, { executor }: JobOverride): Mistake | undefined {
  if (reference !== undefined) return [undefined, 'must have only one of name and reference'];
  if (key !== undefined) return ['key', 'goes only with a reference: a stored secret has one value'];
  if (file !== undefined)
    return [
      'file',
      "is refused for a stored secret, since the master publishes a task's volumes: use env or a reference",
    ];
  if (executor)
    return ['name', "is refused with an executor, since the master publishes an executor's variables: use a reference"];
  return env === undefined ? ['env', 'is missing: name the variable that gets the value'] : undefined;
}

function mistakeInReferenced(secret: Secret, { container }: JobOverride, paths: Set<string>): Mistake | undefined {
  const { reference, env, file } = secret;
  if (reference === undefined) return [undefined, 'must have the name of a stored secret, or a reference'];
  if (container?.type === 'docker')
    return ['reference', 'is not resolved for Docker: name a stored secret, or set container.type to "mesos"'];
  if (file === undefined) return env === undefined ? [undefined, 'must have env or file'] : undefined;
  if (file.split('/').includes('..') || /(^|\/)\.?$/.test(file))
    return ['file', 'must be the path of a file, without ".."'];
  const isTaken = paths.size === paths.add(posix.normalize(file)).size;
  return isTaken ? ['file', 'is already the path of another secret or a volume'] : undefined;
}

/** Mesos lets a plain variable win over a secret one, so the task would silently lack its secret. */
export function checkSecretVariables(
  { secrets, env = {}, launchEnv = {}, ports = [] }: JobOverride,
  report: Report,
): void {
  if (!secrets) return;
  const holders = new Map(ports.flatMap((port) => [port.env ?? []].flat().map((name) => [name, 'ports'])));
  secrets.forEach(({ env: name }, index) => {
    if (name === undefined) return;
    const holder = Object.hasOwn(env, name) ? 'env' : Object.hasOwn(launchEnv, name) ? 'launchEnv' : holders.get(name);
    if (holder) report(['secrets', index, 'env'], `names ${quoted(name)}, which is also set in ${holder}: keep one`);
    holders.set(name, 'secrets');
  });
}

export function checkPullConfig({ container }: JobOverride, report: Report): void {
  if (!container?.pullConfig) return;
  const path = ['container', 'pullConfig'];
  if (container.type === 'docker')
    report(path, 'works only with container.type "mesos": for Docker, give the agents --docker_config');
  else if (container.image === undefined) report(path, 'needs container.image');
}
