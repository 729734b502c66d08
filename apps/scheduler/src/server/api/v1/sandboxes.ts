// Finds a task's sandbox, and asks its agent.
import type { Access } from '@paceline/api';
import { fateOf } from '@paceline/core';
import { taskOutlineOf } from '@paceline/jobspec';
import { MesosError, type SandboxPath } from '@paceline/mesos';
import type { TaskRecord, Views } from '@paceline/planner';
import { executorIdOf, formatMemberId, formatTaskId, parseMemberId, type TaskSpec } from '@paceline/taskbuilder';
import type { ApiContext } from '../context.js';
import { Problem } from '../problems.js';
import type { TaskChoice } from './task-choice.js';

export interface Sandbox extends Omit<SandboxPath, 'file'> {
  readonly taskId: string;
  /** Its task writes nothing more. */
  readonly ended: boolean;
}

/** A server that is called with the wrong scheme may refuse, hang up or stay silent. */
const SCHEME_REMEDY = ' If the agents speak another scheme, start the scheduler with --agent-scheme http or https.';
const REMEDIES = new Map<MesosError['code'], string>([
  ['tls', SCHEME_REMEDY],
  ['unreachable', SCHEME_REMEDY],
  ['connection-lost', SCHEME_REMEDY],
  ['unauthorized', " The scheduler takes the agents' own with --agent-principal and --agent-secret-file."],
]);

const CODES = new Map<MesosError['code'], Problem['code']>([
  ['not-found', 'log-not-found'],
  ['outside-sandbox', 'forbidden'],
]);

/** That of the main task, unless the choice has a sidecar's name or id. */
export function findSandbox(context: ApiContext, task: TaskRecord, choice: TaskChoice): Promise<Sandbox> {
  return context.engine.read((views) => {
    const sandbox = sandboxOf(context, views, task, choice);
    if (sandbox) return sandbox;
    const taskId = formatTaskId(task.job, task.instance, task.run);
    throw new Problem(
      'agent-unavailable',
      `${task.hostname}, which has the output of ${taskId}, is not in the cluster.`,
    );
  });
}

/** Undefined if the task's agent is not in the cluster. */
export function sandboxOf(
  { naming }: ApiContext,
  views: Views,
  task: TaskRecord,
  choice: TaskChoice = {},
): Sandbox | undefined {
  const agentUrl = views.agentUrl(task.agentId);
  const { frameworkId } = views.overview();
  if (agentUrl === undefined || frameworkId === undefined) return undefined;
  const taskId = formatTaskId(task.job, task.instance, task.run);
  const outline = outlineOf(views, task);
  const { members, ended } = task.status;
  // The task's own list outlasts its version.
  const names = (members?.slice(1) ?? outline.sidecars ?? []).map(({ name }) => name);
  const member = chosenMember(taskId, names, choice);
  const memberId = names.length > 0 ? formatMemberId(taskId, member) : undefined;
  const { mesosState } = members?.[member] ?? {};
  return {
    agentUrl,
    frameworkId,
    executorId: executorIdOf(taskId, outline, naming),
    memberId,
    taskId: memberId ?? taskId,
    ended: ended || (mesosState !== undefined && fateOf(mesosState) === 'ended'),
  };
}

function chosenMember(
  mainId: string,
  names: readonly (string | undefined)[],
  { sidecar, taskId = '' }: TaskChoice,
): number {
  const member = sidecar === undefined ? parseMemberId(taskId).member : names.indexOf(sidecar) + 1 || Infinity;
  if (member <= names.length) return member;
  const known = names.length > 0 ? `Its sidecars are ${names.join(', ')}.` : 'It has none at all.';
  throw new Problem('bad-request', `${mainId} has no sidecar ${JSON.stringify(sidecar ?? taskId)}. ${known}`);
}

export function outlineOf(views: Views, { job, version, instance }: TaskRecord): TaskSpec {
  return taskOutlineOf(views.specAt(job, version) ?? { instances: 0, ...views.job(job).spec }, instance);
}

export function withRemedy({ code, message }: MesosError): string {
  return message + (REMEDIES.get(code) ?? '');
}

/** Makes a problem of whatever goes wrong at the agent. `what` completes "Cannot read …". */
export async function askAgent<Result>(what: string, ask: () => Promise<Result>): Promise<Result> {
  try {
    return await ask();
  } catch (error) {
    if (!(error instanceof MesosError)) throw error;
    throw new Problem(CODES.get(error.code) ?? 'agent-unavailable', `Cannot read ${what}. ${withRemedy(error)}`);
  }
}

/** Call before showing a task's `stdout` or `stderr`, since the task may have put a link to another file in its place. */
export async function checkIsOutput(
  { agents }: ApiContext,
  access: Access,
  sandbox: Sandbox,
  file: string,
): Promise<void> {
  if (access === 'admin' || (await agents.resolveSandboxFile({ ...sandbox, file })) === file) return;
  throw new Problem(
    'forbidden',
    `The ${file} of ${sandbox.taskId} is a link to another file, which needs an admin token.`,
  );
}
