// Where a job goes beyond what its pool allows a team.
import { needsReservation, policyOf, taskOutlineOf, type JobFile, type PoolRights } from '@paceline/jobspec';
import { dockerUserOf, membersOf, type TaskSpec } from '@paceline/taskbuilder';
import { hostReachOf, reachOfChecks, reachOfVariables } from './host-reach.js';

/** What a job gets from the scheduler if it leaves `user` or `role` out. */
export interface TaskDefaults {
  readonly user: string;
  readonly roles: readonly string[];
}

interface PlacedTask {
  readonly place: string;
  readonly task: TaskSpec;
  /** Its reach into the host, as a clause for each way. */
  readonly reach: readonly string[];
}

/** Nothing can be reserved for it, so it needs no listing. */
const OPEN_ROLE = '*';

/** Each fault starts with its key, and ends with the remedy. None quotes a value that may be a secret. */
export function faultsOf(file: JobFile, rights: PoolRights, defaults: TaskDefaults): string[] {
  const { priority, role } = policyOf({ instances: 1, ...file });
  const faults: string[] = [];
  if (priority > rights.maxPriority)
    faults.push(`priority is ${priority}, and the pool's maxPriority is ${rights.maxPriority}. Lower it.`);
  if (role !== undefined && !allowsRole(rights, role))
    faults.push(`role is ${JSON.stringify(role)}, and ${listText('roles', rights.roles)}`);

  // What an override only inherits is told once.
  const told = new Set<string>();
  for (const { place, task, reach } of tasksOf(file)) {
    const ofHost = rights.hostAccess ? [] : reach.map((what) => `${what}, which needs hostAccess.`);
    for (const fault of [...userFaultsOf(task, rights, defaults), ...ofHost]) {
      if (!told.has(fault)) faults.push(place + fault);
      told.add(fault);
    }
  }
  return faults;
}

/** A job without a `role` takes the offers of all the scheduler's roles. If it may not, these are the ones it may name. */
export function rolesToChooseFrom(file: JobFile, rights: PoolRights, defaults: TaskDefaults): string[] | undefined {
  const isReserved = needsReservation(file);
  const roles = defaults.roles.filter((role) => !isReserved || role !== OPEN_ROLE);
  const allowed = roles.filter((role) => allowsRole(rights, role));
  return (roles.length === 1 && !isReserved) || allowed.length === roles.length ? undefined : allowed;
}

export function listText(key: 'users' | 'roles', listed: readonly string[]): string {
  return listed.length > 0
    ? `the pool's ${key} are ${listed.join(', ')}. Name one of those.`
    : `the pool lists no ${key}. An admin must add them to the pool.`;
}

function allowsRole({ roles }: PoolRights, role: string): boolean {
  return role === OPEN_ROLE || roles.includes(role);
}

/** Every task that the job can launch at any count, each with the start of its keys' paths. */
function* tasksOf(file: JobFile): Generator<PlacedTask> {
  const spec = { instances: 1, ...file };
  const inherited = reachOfVariables(file);
  yield* withSidecars('', taskOutlineOf(spec), inherited, file.sidecars);
  for (const [instances, override] of Object.entries(file.overrides ?? {})) {
    const task = taskOutlineOf({ ...spec, overrides: { 0: override } }, 0);
    const ofVariables = [...inherited, ...reachOfVariables(override)];
    yield* withSidecars(`overrides.${instances}.`, task, ofVariables, override.sidecars ?? file.sidecars);
  }
}

function withSidecars(
  place: string,
  main: TaskSpec,
  ofVariables: readonly string[],
  written: JobFile['sidecars'],
): PlacedTask[] {
  const sidecars = membersOf(main)
    .slice(1)
    .map((task, at) => ({
      place: `${place}sidecars[${at}].`,
      task,
      reach: hostReachOf(task, reachOfVariables(written?.[at] ?? {})),
    }));
  return [{ place, task: main, reach: [...hostReachOf(main, ofVariables), ...reachOfChecks(main)] }, ...sidecars];
}

/** Mesos fetches and runs as one user, and a Docker container can have another. */
function userFaultsOf(task: TaskSpec, { users }: PoolRights, defaults: TaskDefaults): string[] {
  const { user, container } = task;
  const remedy = listText('users', users);
  if (!users.includes(user ?? defaults.user)) {
    const given = user === undefined ? `left out, which means "${defaults.user}"` : JSON.stringify(user);
    return [`user is ${given}, and ${remedy}`];
  }
  if (container?.type !== 'docker' || dockerUserOf(task) !== undefined) return [];

  const named = container.parameters?.filter(({ key }) => key === 'user') ?? [];
  if (named.length > 0)
    return named.every(({ value }) => users.includes(value)) ? [] : [`container.parameters set a user, and ${remedy}`];
  // The scheduler cannot see an image's user, and it may be root.
  if (users.includes('root')) return [];
  return user === undefined
    ? [`user is left out, so Docker takes the image's, which may be root, and ${remedy}`]
    : ["container.useImageUser takes the image's user, which may be root, and the pool does not list root. Remove it."];
}
