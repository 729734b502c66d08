import type { NamingOptions } from './batch-types.js';
import { DEFAULT_NAMING } from './defaults.js';
import { invalidTask } from './errors.js';
import { MAX_SIDECARS } from './pod.js';
import type { TaskSpec } from './task-spec.js';

export type Naming = Required<NamingOptions>;

export interface TaskIdParts {
  job: string;
  instance: number;
  run: number;
}

const MAX_ID_BYTES = 255;
const TASK_ID = /^(.+)-(0|[1-9]\d*)-(0|[1-9]\d*)$/;
const SIDECAR_ID = /^(.+-\d+-\d+)\.([1-9]\d?)$/;
// eslint-disable-next-line no-control-regex -- Mesos refuses exactly these.
const FORBIDDEN_IN_ID = /[/\\\x00-\x1f\x7f]/;

export function resolveNaming(options: NamingOptions): Naming {
  return {
    labelPrefix: options.labelPrefix ?? DEFAULT_NAMING.labelPrefix,
    executorIdPrefix: options.executorIdPrefix ?? DEFAULT_NAMING.executorIdPrefix,
    executorName: options.executorName ?? DEFAULT_NAMING.executorName,
    defaultUser: options.defaultUser ?? '',
  };
}

export function formatTaskId(job: string, instance: number, run: number): string {
  return `${job}-${instance}-${run}`;
}

/** Undefined for any id that `formatTaskId` would not give back, such as one with a leading zero. */
export function parseTaskId(id: string): TaskIdParts | undefined {
  const match = TASK_ID.exec(id);
  if (!match) return undefined;
  const instance = Number(match[2]);
  const run = Number(match[3]);
  return isCount(instance) && isCount(run) ? { job: match[1] as string, instance, run } : undefined;
}

/** Sidecars count from 1. Member 0 is the main task. */
export function formatMemberId(taskId: string, member: number): string {
  return member === 0 ? taskId : `${taskId}.${member}`;
}

/** The main task's id and the sidecar's number. Any id that is not a sidecar's is that of member 0. */
export function parseMemberId(id: string): { taskId: string; member: number } {
  const [, taskId, member] = SIDECAR_ID.exec(id) ?? [];
  const isSidecar = taskId !== undefined && Number(member) <= MAX_SIDECARS;
  return isSidecar ? { taskId, member: Number(member) } : { taskId: id, member: 0 };
}

/** The id of the executor that runs the task, which names its sandbox. */
export function executorIdOf(taskId: string, spec: TaskSpec, naming: NamingOptions = {}): string {
  return spec.executor ? resolveNaming(naming).executorIdPrefix + taskId : taskId;
}

export function isCount(value: number | undefined): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

/** Checks a task id, or the start of one, by Mesos' rules. Returns how many more bytes it may have. */
export function checkTaskId(id: string, spec: TaskSpec, naming: Naming): number {
  if (id === '.' || id === '..') throw invalidTask('The task id', 'must not be "." or ".."');
  const executorId = executorIdOf(id, spec, naming);
  if (FORBIDDEN_IN_ID.test(executorId)) {
    throw invalidTask(`The id ${JSON.stringify(executorId)}`, 'must not hold a slash, backslash or control character');
  }
  const spareBytes = MAX_ID_BYTES - Buffer.byteLength(formatMemberId(executorId, spec.sidecars?.length ?? 0));
  checkSpareIdBytes(spareBytes);
  return spareBytes;
}

export function checkSpareIdBytes(spareBytes: number): void {
  if (spareBytes < 0) throw invalidTask('The task id', `must fit ${MAX_ID_BYTES} bytes, with any executor id prefix`);
}
