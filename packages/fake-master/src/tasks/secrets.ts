// What an agent makes of a task's secrets before it starts the container.
import { v1 } from '@paceline/mesos/codec';
import { secretProblem } from '../validation/parts.js';
import { sent, type CommandInfo, type TaskInfo } from '../wire/messages.js';

/** What the agents' resolver knows, by name: a value, or several under their keys. */
export type KnownSecrets = Readonly<Record<string, string | Readonly<Record<string, string>>>>;

/** A task's secrets, as its processes see them. */
export interface TaskSecrets {
  /** Its SECRET variables. On Docker they are empty. Elsewhere a plain variable of the same name wins over one. */
  readonly variables: ReadonlyMap<string, string>;
  /** By their path in the container. On Docker there are none. */
  readonly files: ReadonlyMap<string, Buffer>;
}

type Secret = v1.Secret.$Properties;

/** Mesos runs a command task with 40 KiB and not with 44, and a member of a group with 63 KiB and not with 64. */
const MAX_BYTES = { commandTask: 42 * 1024, member: 63.5 * 1024 };
const NO_SECRETS: TaskSecrets = { variables: new Map(), files: new Map() };

export function isSecret({ type }: v1.Environment.Variable.$Properties): boolean {
  return type === v1.Environment.Variable.Type.SECRET;
}

/** The secrets, or why the container cannot be launched. Without `known`, the resolver is Mesos' default one. */
export function resolveSecrets(
  info: TaskInfo,
  command: CommandInfo | undefined,
  known: KnownSecrets | undefined,
): TaskSecrets | string {
  const container = info.container ?? info.executor?.container;
  const given = command?.environment?.variables ?? [];
  const pullConfig = container?.mesos?.image?.docker?.config;
  if (!pullConfig && !container?.volumes?.length && !given.some(isSecret)) return NO_SECRETS;

  if (container?.type === v1.ContainerInfo.Type.DOCKER) {
    return { ...NO_SECRETS, variables: new Map(given.filter(isSecret).map(({ name }) => [name, ''])) };
  }
  const config = pullConfig && resolve(pullConfig, known);
  if (typeof config === 'string') return config;

  const variables = new Map<string, string>();
  for (const { name, secret } of given.filter(isSecret)) {
    const value = resolve(secret ?? {}, known);
    if (typeof value === 'string') return `Collect failed: ${value}`;
    variables.set(name, value.toString());
  }
  const files = new Map<string, Buffer>();
  for (const { container_path, source } of container?.volumes ?? []) {
    if (source?.type !== v1.Volume.Source.Type.SECRET) continue;
    // The master checks only that the volume has a secret.
    const problem = secretProblem(source.secret ?? {});
    if (problem) return `Invalid secret specified in volume: ${problem}`;
    const value = resolve(source.secret ?? {}, known);
    if (typeof value === 'string') return `Collect failed: ${value}`;
    files.set(container_path, value);
  }
  return { variables, files };
}

/** Mesos passes secrets several times within one argument of a process, and Linux limits that to 128 KiB. */
export function overflowsArgument({ variables }: TaskSecrets, isMember: boolean): boolean {
  if (variables.size === 0) return false;
  const bytes = [...variables].reduce((sum, [name, value]) => sum + Buffer.byteLength(name + value), 0);
  return bytes > (isMember ? MAX_BYTES.member : MAX_BYTES.commandTask);
}

/** The value, or why there is none. */
function resolve({ reference, value }: Secret, known: KnownSecrets | undefined): Buffer | string {
  if (!reference) return value ? Buffer.from(value.data) : 'Secret has no value';
  if (!known) return 'Default secret resolver cannot resolve references';
  const key = sent(reference, 'key');
  const entry = sent(known, reference.name);
  const found = key === undefined ? entry : typeof entry === 'object' && sent(entry, key);
  if (typeof found === 'string') return Buffer.from(found);
  return `Secret '${reference.name}' has no value${key === undefined ? '' : ` under the key '${key}'`}`;
}
