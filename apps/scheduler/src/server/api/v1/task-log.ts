// Reads a part of a task's output from its sandbox.
import type { Access, Answer, CheckedRequest, InstanceLog } from '@paceline/api';
import type { TaskRecord } from '@paceline/planner';
import type { ApiContext } from '../context.js';
import { Problem } from '../problems.js';
import { askAgent, checkIsOutput, findSandbox } from './sandboxes.js';
import { findTask } from './task-choice.js';

export type LogQuery = CheckedRequest<'readLog'>['query'];

export async function readTaskLog(
  context: ApiContext,
  access: Access,
  job: string,
  query: LogQuery,
): Promise<Answer<'readLog'>> {
  return readPart(context, access, await findTask(context, job, query), query);
}

/** What is wrong with this instance alone is a part of the answer, so that it does not hide the others. */
export async function readInstanceLog(
  context: ApiContext,
  access: Access,
  job: string,
  instance: number,
  query: LogQuery,
): Promise<InstanceLog> {
  let task: TaskRecord | undefined;
  try {
    task = await findTask(context, job, { ...query, instance });
    return { instance, ...(await readPart(context, access, task, query)) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { instance, ended: task?.status.ended, problem: { code: error.code, detail: error.message } };
  }
}

async function readPart(
  context: ApiContext,
  access: Access,
  task: TaskRecord,
  query: LogQuery,
): Promise<Answer<'readLog'>> {
  const sandbox = await findSandbox(context, task, query);
  const { taskId, ended } = sandbox;
  const read = (offset: number, length: number): ReturnType<ApiContext['agents']['readSandboxFile']> =>
    context.agents.readSandboxFile({ ...sandbox, file: query.stream, offset, length });
  return askAgent(`the ${query.stream} of ${taskId}`, async () => {
    const offset = query.offset < 0 ? Math.max(0, (await read(0, 0)).size + query.offset) : query.offset;
    const { size, data } = await read(offset, query.length);
    if (data.length > 0) await checkIsOutput(context, access, sandbox, query.stream);
    return { taskId, ended, size, offset, data: data.toString('base64') };
  });
}
