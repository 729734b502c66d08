// Finds a task's sandbox, and asks its agent.
import type { Access } from '@paceline/api';
import { taskOutlineOf } from '@paceline/jobspec';
import { MesosError, type SandboxPath } from '@paceline/mesos';
import type { TaskRecord, Views } from '@paceline/planner';
import { executorIdOf, formatTaskId, type TaskSpec } from '@paceline/taskbuilder';
import type { ApiContext } from '../context.js';
import { Problem } from '../problems.js';

export interface Sandbox extends Omit<SandboxPath, 'file'> {
  readonly taskId: string;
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

export function findSandbox(context: ApiContext, task: TaskRecord): Promise<Sandbox> {
  return context.engine.read((views) => {
    const sandbox = sandboxOf(context, views, task);
    if (sandbox) return sandbox;
    const taskId = formatTaskId(task.job, task.instance, task.run);
    throw new Problem(
      'agent-unavailable',
      `${task.hostname}, which has the output of ${taskId}, is not in the cluster.`,
    );
  });
}

/** Undefined if the task's agent is not in the cluster. */
export function sandboxOf({ naming }: ApiContext, views: Views, task: TaskRecord): Sandbox | undefined {
  const agentUrl = views.agentUrl(task.agentId);
  const { frameworkId } = views.overview();
  if (agentUrl === undefined || frameworkId === undefined) return undefined;
  const taskId = formatTaskId(task.job, task.instance, task.run);
  return { agentUrl, frameworkId, taskId, executorId: executorIdOf(taskId, outlineOf(views, task), naming) };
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
