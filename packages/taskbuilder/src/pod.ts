// A task with sidecars is a pod: one task group on a default executor of its own.
import { toMilli } from '@paceline/core';
import type { PortSpec, TaskSpec } from './task-spec.js';

export const MAX_SIDECARS = 16;
export const DEFAULT_EXECUTOR_RESOURCES = { cpus: 0.1, mem: 32, disk: 10 } as const;
/** Mesos refuses a default executor with less. */
export const LEAST_EXECUTOR_RESOURCES = { cpus: 0.01, mem: 32, disk: 0.001 } as const;

/** Mesos keeps these in the sandbox of the executor or of a member. */
const TAKEN_NAMES = ['stdout', 'stderr', 'tasks', 'containers'];

export function hasSidecars({ sidecars }: TaskSpec): boolean {
  return sidecars !== undefined && sidecars.length > 0;
}

export function executorResourcesOf({ executorResources: given }: TaskSpec): Record<string, number> {
  const { cpus, mem, disk } = DEFAULT_EXECUTOR_RESOURCES;
  return { cpus: given?.cpus ?? cpus, mem: given?.mem ?? mem, disk: given?.disk ?? disk };
}

/**
 * A pod as if it were one task, with the resources of all members and the executor, and with every member's ports and
 * secrets, the main task's first. Any other spec is returned as it is.
 */
export function asOneTask(spec: TaskSpec): TaskSpec {
  if (!spec.sidecars?.length) return spec;
  const members = [spec, ...spec.sidecars];
  const milli = new Map<string, number>();
  for (const resources of [...members.map((member) => member.resources), executorResourcesOf(spec)]) {
    for (const [name, amount] of Object.entries(resources)) milli.set(name, (milli.get(name) ?? 0) + toMilli(amount));
  }
  const ports = members.flatMap((member) => member.ports ?? []);
  const secrets = members.flatMap((member) => member.secrets ?? []);
  return {
    ...spec,
    resources: Object.fromEntries([...milli].map(([name, sum]) => [name, sum / 1000])),
    ports: ports.length > 0 ? ports : undefined,
    secrets: secrets.length > 0 ? secrets : undefined,
    sidecars: undefined,
    sharedDirs: undefined,
    executorResources: undefined,
  };
}

/** The main task and then each sidecar, as a task of its own in the pod's network. */
export function membersOf(spec: TaskSpec): TaskSpec[] {
  const { revocable, reservations, user, container: { network, networkName } = {} } = spec;
  const sidecars = (spec.sidecars ?? []).map((sidecar): TaskSpec => ({
    ...sidecar,
    revocable,
    reservations,
    user: sidecar.user ?? user,
    container: { type: 'mesos', ...sidecar.container, network, networkName },
  }));
  return [{ ...spec, sidecars: undefined, sharedDirs: undefined, executorResources: undefined }, ...sidecars];
}

/** All the pod's ports as one member is told of them: another's variable is left out where the member has its own. */
export function portsSeenBy(member: TaskSpec, all: readonly PortSpec[]): PortSpec[] {
  const { env, launchEnv, secrets = [], ports = [] } = member;
  const taken = new Set([
    ...Object.keys({ ...env, ...launchEnv }),
    ...[...secrets, ...ports].flatMap((holder) => holder.env ?? []),
  ]);
  const claim = (name: string): boolean => taken.size < taken.add(name).size;
  return all.map((port) => (ports.includes(port) ? port : { ...port, env: port.env?.filter(claim) }));
}

/** What is wrong with an entry of `sharedDirs`, if anything. */
export function sharedDirFault(path: string, everyMemberHasImage: boolean): string | undefined {
  const isAbsolute = path.startsWith('/');
  const names = path.split('/').slice(Number(isAbsolute));
  if (names.some((name) => /^\.{0,2}$|\0/.test(name)) || (!isAbsolute && names.length > 1))
    return 'must be one name in the sandbox, such as "logs", or an absolute path without "." or ".."';
  if (TAKEN_NAMES.includes(path)) return 'is a name that Mesos uses in the sandbox: choose another';
  return isAbsolute && !everyMemberHasImage
    ? 'can be absolute only if the task and every sidecar have an image: give one name, such as "logs"'
    : undefined;
}
