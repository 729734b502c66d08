// Tasks as stored text. It is all JSON, which escapes the NULs and lone surrogates that a database would refuse
// or mangle, and never holds a line break. Fields go by position to keep rows narrow, so new ones go last.
import type { TaskLaunch, TaskRecord, TaskStatus } from '@paceline/planner';

/** A set of slots is stored as the bits of one number, which must stay exact as a double. */
export const SLOTS_PER_LAUNCH = 50;

/** Both databases say this after the run, when a launch shares it with a different one. */
export const CLASH_TEXT = 'is already stored for another task';

type StatusFields = [
  state: TaskStatus['state'],
  mesosState: NonNullable<TaskStatus['mesosState']> | null,
  health: TaskStatus['health'],
  reached: TaskStatus['reached'],
  sinceMs: number,
  reason?: string | null,
  message?: string | null,
  stop?: NonNullable<TaskStatus['stop']> | null,
  givenUp?: true | null,
  runningSinceMs?: number | null,
  readiness?: NonNullable<TaskStatus['readiness']> | null,
  members?: NonNullable<TaskStatus['members']> | null,
];

/** Stands for `count` numbers that count up from `from`. */
interface Counted {
  readonly from: number;
  readonly count: number;
}

/**
 * A launch mostly takes consecutive instances and ports, and is then much shorter with `Counted` in place of
 * the lists. Counted ports are those of the first task, and each further task has the next ones.
 */
type LaunchFields = [
  job: string,
  version: number,
  execution: number,
  agentId: string,
  hostname: string,
  launchedAtMs: number,
  instances: number[] | Counted,
  ports?: (readonly number[])[] | Counted,
];

const NO_PORTS: readonly number[] = [];

/** Leaves out `ended`, which the table tells. */
export function encodeStatus(status: TaskStatus): string {
  const fields: StatusFields = [
    status.state,
    status.mesosState ?? null,
    status.health,
    status.reached,
    status.sinceMs,
    status.reason ?? null,
    status.message ?? null,
    status.stop ?? null,
    status.givenUp || null,
    status.runningSinceMs ?? null,
    status.readiness ?? null,
    status.members ?? null,
  ];
  while (fields.at(-1) === null) fields.pop();
  return JSON.stringify(fields);
}

/** A LIKE pattern for the encoded statuses with this state. */
export function statePattern(state: TaskStatus['state']): string {
  return `["${state}",%`;
}

/** Equal texts give the same object. */
export function statusDecoder(ended: boolean): (text: string) => TaskStatus {
  const known = new Map<string, TaskStatus>();
  return (text) => {
    let status = known.get(text);
    if (status === undefined) known.set(text, (status = decodeStatus(text, ended)));
    return status;
  };
}

function decodeStatus(text: string, ended: boolean): TaskStatus {
  const [
    state,
    mesosState,
    health,
    reached,
    sinceMs,
    reason,
    message,
    stop,
    givenUp,
    runningSinceMs,
    readiness,
    members,
  ] = JSON.parse(text) as StatusFields;
  return {
    state,
    mesosState: mesosState ?? undefined,
    health,
    readiness: readiness ?? undefined,
    ...(members && { members }),
    reason: reason ?? undefined,
    message: message ?? undefined,
    sinceMs,
    reached,
    stop: stop ?? undefined,
    givenUp: givenUp ?? false,
    ended,
    runningSinceMs: runningSinceMs ?? undefined,
  };
}

export function launchedAlike(a: TaskLaunch, b: TaskLaunch): boolean {
  return (
    a.jobId === b.jobId &&
    a.agentId === b.agentId &&
    a.launchedAtMs === b.launchedAtMs &&
    a.version === b.version &&
    a.execution === b.execution &&
    a.hostname === b.hostname &&
    a.job === b.job
  );
}

export function encodeLaunch(first: TaskLaunch, tasks: readonly TaskLaunch[]): string {
  const { job, version, execution, agentId, hostname, launchedAtMs } = first;
  const instances = countedInstances(first, tasks) ?? tasks.map((task) => task.instance);
  const fields: LaunchFields = [job, version, execution, agentId, hostname, launchedAtMs, instances];
  if (tasks.some((task) => task.ports.length > 0)) {
    fields.push(countedPorts(first, tasks) ?? tasks.map((task) => task.ports));
  }
  return JSON.stringify(fields);
}

/**
 * A LIKE pattern, with `!` as its escape, for the encoded launches that have this agent id or hostname. It matches a few
 * others too: it cannot tell the two fields apart, and SQLite ignores case.
 */
export function placePattern(name: string): string {
  return `%,${JSON.stringify(name).replace(/[!%_]/g, '!$&')},%`;
}

function countedInstances({ instance: from }: TaskLaunch, tasks: readonly TaskLaunch[]): Counted | undefined {
  const count = tasks.length;
  return count > 1 && tasks.every((task, slot) => task.instance === from + slot) ? { from, count } : undefined;
}

function countedPorts(first: TaskLaunch, tasks: readonly TaskLaunch[]): Counted | undefined {
  const from = first.ports[0];
  if (from === undefined || tasks.length === 1) return undefined;
  const count = first.ports.length;
  let next = from;
  for (const { ports } of tasks) {
    if (ports.length !== count) return undefined;
    for (const port of ports) if (port !== next++) return undefined;
  }
  return { from, count };
}

function portsAt(slot: number, stored: LaunchFields[7]): readonly number[] {
  if (stored === undefined || Array.isArray(stored)) return stored?.[slot] ?? NO_PORTS;
  // A task keeps this array, and one that grew by `push` would hold spare room.
  const ports = new Array<number>(stored.count);
  for (let index = 0; index < stored.count; index++) ports[index] = stored.from + slot * stored.count + index;
  return ports;
}

/** Gives the tasks whose slots have a status. */
export function decodeLaunch(
  firstRun: number,
  jobId: number,
  text: string,
  statuses: readonly (TaskStatus | undefined)[],
): TaskRecord[] {
  const [job, version, execution, agentId, hostname, launchedAtMs, instances, ports] = JSON.parse(text) as LaunchFields;
  const tasks: TaskRecord[] = [];
  const isListed = Array.isArray(instances);
  const count = Math.min(isListed ? instances.length : instances.count, statuses.length);
  for (let slot = 0; slot < count; slot++) {
    const status = statuses[slot];
    if (status === undefined) continue;
    tasks.push({
      run: firstRun + slot,
      jobId,
      job,
      instance: isListed ? (instances[slot] as number) : instances.from + slot,
      version,
      execution,
      agentId,
      hostname,
      ports: portsAt(slot, ports),
      launchedAtMs,
      status,
    });
  }
  return tasks;
}

export function* slotsIn(bits: number): Generator<number> {
  for (let slot = 0, rest = bits; rest > 0; slot++, rest = Math.floor(rest / 2)) {
    if (rest % 2 === 1) yield slot;
  }
}
