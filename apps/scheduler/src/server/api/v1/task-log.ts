// Finds the task that a request for logs means, and reads its file from the agent's sandbox.
import type { Answer, CheckedRequest, InstanceLog } from '@paceline/api';
import { taskSpecOf } from '@paceline/jobspec';
import { MesosError, type SandboxFileRequest } from '@paceline/mesos';
import type { TaskRecord } from '@paceline/planner';
import { executorIdOf, formatTaskId, parseTaskId } from '@paceline/taskbuilder';
import type { ApiContext } from '../context.js';
import { Problem } from '../problems.js';

export type LogQuery = CheckedRequest<'readLog'>['query'];
type Sandbox = Pick<SandboxFileRequest, 'agentUrl' | 'frameworkId' | 'executorId'>;

/** A server that is called with the wrong scheme may refuse, hang up or stay silent. */
const SCHEME_REMEDY = ' If the agents speak another scheme, start the scheduler with --agent-scheme http or https.';
const REMEDIES = new Map<MesosError['code'], string>([
  ['tls', SCHEME_REMEDY],
  ['unreachable', SCHEME_REMEDY],
  ['connection-lost', SCHEME_REMEDY],
  ['unauthorized', " The scheduler takes the agents' own with --agent-principal and --agent-secret-file."],
]);

export async function readTaskLog(context: ApiContext, job: string, query: LogQuery): Promise<Answer<'readLog'>> {
  return readFile(context, await findTask(context, job, query), query);
}

/** What is wrong with this instance alone is a part of the answer, so that it does not hide the others. */
export async function readInstanceLog(
  context: ApiContext,
  job: string,
  instance: number,
  query: LogQuery,
): Promise<InstanceLog> {
  let task: TaskRecord | undefined;
  try {
    task = await findTask(context, job, { ...query, instance });
    return { instance, ...(await readFile(context, task, query)) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { instance, ended: task?.status.ended, problem: { code: error.code, detail: error.message } };
  }
}

async function readFile(context: ApiContext, task: TaskRecord, query: LogQuery): Promise<Answer<'readLog'>> {
  const taskId = formatTaskId(task.job, task.instance, task.run);
  const sandbox = await findSandbox(context, task, taskId);
  const read = (offset: number, length: number): ReturnType<ApiContext['agents']['readSandboxFile']> =>
    context.agents.readSandboxFile({ ...sandbox, file: query.stream, offset, length });
  try {
    const offset = query.offset < 0 ? Math.max(0, (await read(0, 0)).size + query.offset) : query.offset;
    const { size, data } = await read(offset, query.length);
    return { taskId, ended: task.status.ended, size, offset, data: data.toString('base64') };
  } catch (error) {
    if (!(error instanceof MesosError)) throw error;
    const code = error.code === 'not-found' ? 'log-not-found' : 'agent-unavailable';
    throw new Problem(
      code,
      `Cannot read the ${query.stream} of ${taskId}. ${error.message}${REMEDIES.get(error.code) ?? ''}`,
    );
  }
}

async function findTask({ engine, store }: ApiContext, job: string, query: LogQuery): Promise<TaskRecord> {
  const jobId = await engine.read((views) => views.jobId(job));
  const named = await findNamedTask(store, jobId, job, query);
  if (!query.previous) return named;
  const [earlier] = await store.listTasks({ jobId, instance: named.instance, beforeRun: named.run, limit: 1 });
  if (earlier) return earlier;
  throw new Problem('task-not-found', `Instance ${named.instance} of ${job} has no earlier task.`);
}

async function findNamedTask(
  store: ApiContext['store'],
  jobId: number,
  job: string,
  query: LogQuery,
): Promise<TaskRecord> {
  if (query.taskId !== undefined) {
    const id = parseTaskId(query.taskId);
    const [task] =
      id?.job === job ? await store.listTasks({ jobId, instance: id.instance, beforeRun: id.run + 1, limit: 1 }) : [];
    if (task && task.run === id?.run) return task;
    throw new Problem('task-not-found', `${job} has no task ${JSON.stringify(query.taskId)}, or it is too old.`);
  }

  const [latest] = await store.listTasks({ jobId, instance: query.instance, limit: 1 });
  if (latest) return latest;
  const owner = query.instance === undefined ? job : `Instance ${query.instance} of ${job}`;
  throw new Problem('task-not-found', `${owner} has no task.`);
}

function findSandbox({ engine, naming }: ApiContext, task: TaskRecord, taskId: string): Promise<Sandbox> {
  return engine.read((views) => {
    const agentUrl = views.agentUrl(task.agentId);
    const { frameworkId } = views.overview();
    if (agentUrl === undefined || frameworkId === undefined) {
      throw new Problem(
        'agent-unavailable',
        `${task.hostname}, which has the output of ${taskId}, is not in the cluster.`,
      );
    }
    const spec = views.specAt(task.job, task.version) ?? views.job(task.job).spec;
    return { agentUrl, frameworkId, executorId: executorIdOf(taskId, taskSpecOf(spec, task.instance), naming) };
  });
}
