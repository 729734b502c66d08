// Lists and reads the files of a task's sandbox.
import { sandboxPathOf, type Access, type CheckedRequest, type Files } from '@paceline/api';
import type { SandboxEntry } from '@paceline/mesos';
import { timeText } from '@paceline/text';
import type { ApiContext } from '../context.js';
import { Problem } from '../problems.js';
import { askAgent, checkIsOutput, findSandbox, type Sandbox } from './sandboxes.js';
import { findTask } from './task-choice.js';

export type FilesQuery = CheckedRequest<'listFiles'>['query'];
export type FileQuery = CheckedRequest<'downloadFile'>['query'];

export interface OpenFile {
  readonly name: string;
  /** How many bytes the parts have together. They end with an error if the file has fewer by then. */
  readonly length: number;
  readonly parts: AsyncIterable<Buffer>;
}

/** All that a read token may see, since a sandbox can hold secrets. */
const OUTPUTS = ['stdout', 'stderr'];
/** An agent sends less, unless its memory pages are large. */
const PART_BYTES = 1024 * 1024;

export async function listFiles(context: ApiContext, access: Access, job: string, query: FilesQuery): Promise<Files> {
  const path = allowedPath(query.path, access);
  const task = await findTask(context, job, query);
  const sandbox = await findSandbox(context, task, query);
  const { type, entries } = await askAgent(nameOf(path, sandbox), async () => {
    const entry = path === '' ? undefined : await findEntry(context, sandbox, path);
    if (entry && (entry.type !== 'folder' || access !== 'admin')) return { type: entry.type, entries: [entry] };
    return { type: 'folder' as const, entries: await context.agents.listSandboxFolder({ ...sandbox, file: path }) };
  });

  const { limit, after = '' } = query;
  const shown = entries.filter(({ name }) => access === 'admin' || OUTPUTS.includes(name));
  const rest = shown.filter(({ name }) => name > after).sort((a, b) => (a.name < b.name ? -1 : 1));
  return {
    taskId: sandbox.taskId,
    hostname: task.hostname,
    path,
    type,
    items: rest.slice(0, limit).map(({ modifiedAtMs, ...entry }) => ({ ...entry, modifiedAt: timeText(modifiedAtMs) })),
    total: shown.length,
    next: rest.length > limit ? rest[limit - 1]?.name : undefined,
  };
}

/** It reads the first part at once, so that a refusal comes before the answer has begun. */
export async function openFile(context: ApiContext, access: Access, job: string, query: FileQuery): Promise<OpenFile> {
  const path = allowedPath(query.path, access);
  const sandbox = await findSandbox(context, await findTask(context, job, query), query);
  const what = nameOf(path, sandbox);
  const read = (offset: number): ReturnType<ApiContext['agents']['readSandboxFile']> =>
    context.agents.readSandboxFile({ ...sandbox, file: path, offset, length: PART_BYTES });
  const first = await askAgent(what, async () => {
    const type = path === '' ? 'folder' : (await findEntry(context, sandbox, path)).type;
    if (type !== 'file') {
      const cause = type === 'folder' ? 'It is a folder. Name a file in it.' : 'It is not a regular file.';
      throw new Problem('bad-request', `Cannot read ${what}. ${cause}`);
    }
    const part = await read(query.offset);
    await checkIsOutput(context, access, sandbox, path);
    return part;
  });
  const { size } = first;
  if (query.offset > size)
    throw new Problem('bad-request', `The offset is past the end of ${what}, which has ${size} bytes.`);

  async function* parts(): AsyncGenerator<Buffer> {
    for (let offset = query.offset; offset < size;) {
      const { data } = offset === query.offset ? first : await askAgent(what, () => read(offset));
      if (data.length === 0) throw new Problem('log-not-found', `Cannot read ${what} to its end, since it has shrunk.`);
      yield data.subarray(0, size - offset);
      offset += data.length;
    }
  }
  return { name: path.slice(path.lastIndexOf('/') + 1), length: size - query.offset, parts: parts() };
}

function allowedPath(text: string, access: Access): string {
  const path = sandboxPathOf(text);
  if (path !== undefined && (access === 'admin' || path === '' || OUTPUTS.includes(path))) return path;
  throw new Problem(
    'forbidden',
    "A read-only token gets only a task's stdout and stderr. Other files need an admin token.",
  );
}

function nameOf(path: string, { taskId }: Sandbox): string {
  return `${path === '' ? 'the sandbox' : JSON.stringify(path)} of ${taskId}`;
}

/** Only the list of its folder tells what a path is. */
async function findEntry({ agents }: ApiContext, sandbox: Sandbox, path: string): Promise<SandboxEntry> {
  const at = path.lastIndexOf('/');
  const siblings = await agents.listSandboxFolder({ ...sandbox, file: path.slice(0, Math.max(0, at)) });
  const entry = siblings.find(({ name }) => name === path.slice(at + 1));
  if (entry) return entry;
  throw new Problem('log-not-found', `The sandbox of ${sandbox.taskId} has no ${JSON.stringify(path)}.`);
}
