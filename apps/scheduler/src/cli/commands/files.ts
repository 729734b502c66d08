import { open } from 'node:fs/promises';
import { StringDecoder } from 'node:string_decoder';
import { A_SANDBOX_PATH, sandboxPathOf, type Files } from '@paceline/api';
import type { NodeClient } from '@paceline/api/node';
import { messageOf } from '@paceline/mesos/errors';
import { counted } from '@paceline/text';
import { Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { parseCount } from '../../common/flags.js';
import { drained, printBytes, printError, show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { table, withExamples } from '../format.js';

interface FilesOptions extends ClientOptions, PageOptions {
  readonly instance?: number;
  readonly task?: string;
  readonly previous?: boolean;
  readonly sidecar?: string;
  readonly output?: string;
}

/** A sandbox can hold secrets. */
const OWNER_ONLY = 0o600;

export function addFilesCommand(program: Command): void {
  const files = clientCommand(
    program,
    'files <job> [path]',
    "list a folder of a task's sandbox, or fetch a file from it",
  )
    .option('-i, --instance <number>', "the instance to read (default: that of the job's newest live task)", parseCount)
    .option('--sidecar <name>', 'read this sidecar in place of the main task')
    .option('-p, --previous', "read the task that ran last before the instance's present one")
    .addOption(new Option('--task <id>', 'read this very task').conflicts(['instance', 'previous']))
    .addOption(new Option('-o, --output <file>', 'save the file here, in place of printing it').conflicts('json'));
  const examples = ['files web', 'files web conf/app.ini --instance 2', 'files web core --previous --output web.core'];
  withExamples(withPaging(files, 1000), ...examples).action(showFiles);
}

async function showFiles(name: string, given: string | undefined, options: FilesOptions): Promise<void> {
  const path = sandboxPathOf(given ?? '');
  if (path === undefined) throw new UserError(`Give ${A_SANDBOX_PATH}.`, EXIT.usage);
  const client = connect(options);
  const { instance, previous, task, sidecar, output = '-' } = options;
  let first: Files | undefined;
  const { items, next } = await fetchList(options, async (page) => {
    // By id after the first page, since the instance may get another task.
    const choice = first ? { taskId: first.taskId } : { instance, previous, taskId: task, sidecar };
    const answer = await client.call('listFiles', { name, query: { path, ...choice, ...page } });
    first ??= answer;
    return answer;
  });
  const found = { ...(first as Files), items, next };
  if (options.json || (found.type === 'folder' && options.output === undefined)) {
    show(options, found, () => listingLines(found));
    return;
  }
  const parts = download(client, name, found);
  await (output === '-' ? printFile(parts) : saveFile(parts, output));
}

function listingLines({ taskId, hostname, path, items }: Files): string[] {
  const title = `${path === '' ? 'The sandbox' : `${path}/ in the sandbox`} of ${taskId} on ${hostname}`;
  if (items.length === 0) return [`${title} is empty.`];
  return [
    `${title}:`,
    ...table(items, [
      ['BYTES', ({ type, size }) => (type === 'file' ? size : undefined)],
      ['MODIFIED', (entry) => entry.modifiedAt],
      ['NAME', ({ type, name }) => (type === 'folder' ? `${name}/` : name)],
    ]),
  ];
}

/** After a broken connection it goes on where it was, as long as each attempt gets further. */
async function* download(client: NodeClient, name: string, { taskId, path }: Files): AsyncGenerator<Buffer> {
  for (let offset = 0; ;) {
    const startedAt = offset;
    try {
      const { message } = await client.open('downloadFile', { name, query: { taskId, path, offset } });
      for await (const part of message as AsyncIterable<Buffer>) {
        offset += part.length;
        yield part;
      }
      return;
    } catch (error) {
      if (offset > startedAt) continue;
      if (offset > 0) printError([`The file is incomplete: only ${counted(offset, 'byte')} of it arrived.`]);
      throw error;
    }
  }
}

async function printFile(parts: AsyncIterable<Buffer>): Promise<void> {
  const decoder = new StringDecoder();
  for await (const part of parts) {
    printBytes(part, decoder);
    await drained();
  }
}

async function saveFile(parts: AsyncGenerator<Buffer>, output: string): Promise<void> {
  const refuse = (error: unknown): never => {
    throw new UserError(`Cannot save the file as ${output}: ${messageOf(error)}`);
  };
  // Before the output is opened, so that a refusal leaves an existing file as it is.
  let part = await parts.next();
  try {
    const file = await open(output, 'w', OWNER_ONLY).catch(refuse);
    try {
      for (; !part.done; part = await parts.next()) await file.writeFile(part.value).catch(refuse);
    } finally {
      await file.close();
    }
  } finally {
    await parts.return(undefined);
  }
}
