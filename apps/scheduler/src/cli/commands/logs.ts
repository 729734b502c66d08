import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, type Answer } from '@paceline/api';
import { printableLines } from '@paceline/text/terminal';
import { Option, type Command } from 'commander';
import { parseCount } from '../../common/flags.js';
import { drained, printError, printJson } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { OUTAGE_LIMIT_MS, persist } from '../client/wait.js';
import { withExamples } from '../format.js';

interface LogsOptions extends ClientOptions {
  readonly instance?: number;
  readonly task?: string;
  readonly follow?: boolean;
  readonly stderr?: boolean;
  readonly previous?: boolean;
  readonly tailBytes?: number;
}

type LogPart = Answer<'readLog'>;

const FOLLOW_POLL_MS = 500;

export function addLogsCommand(program: Command): void {
  const logs = clientCommand(program, 'logs <job>', "print a task's output, from its agent's sandbox")
    .option('-i, --instance <number>', "the instance to read (default: that of the job's newest task)", parseCount)
    .option('-f, --follow', 'go on until the task ends')
    .option('--stderr', 'read stderr in place of stdout')
    .option('-p, --previous', "read the task before the instance's latest")
    .addOption(new Option('--task <id>', 'read this very task').conflicts(['instance', 'previous']))
    .option('--tail-bytes <count>', 'start this far before the end', parseCount);
  withExamples(logs, 'logs web --follow', 'logs web --instance 2 --previous --stderr').action(printLogs);
}

async function printLogs(name: string, options: LogsOptions): Promise<void> {
  const client = connect(options);
  const { instance, previous, task: taskId, follow, tailBytes } = options;
  const stream = options.stderr ? 'stderr' : 'stdout';
  const write = writerFor(options);

  const readFirst = (): Promise<LogPart> =>
    client.call('readLog', { name, query: { stream, instance, previous, taskId, offset: -(tailBytes ?? 0) } });
  let chunk = await (follow && !previous && taskId === undefined ? onceStarted(name, readFirst) : readFirst());
  if (tailBytes === 0) chunk = { ...chunk, offset: chunk.size, data: '' };
  // Without --follow, a task that writes faster than we read must not keep us here.
  const endOffset = follow ? Infinity : chunk.size;
  while (true) {
    const bytes = Buffer.from(chunk.data, 'base64');
    await write(bytes, chunk);
    const offset = chunk.offset + bytes.length;
    if (offset >= endOffset) return;
    if (bytes.length === 0 || offset >= chunk.size) {
      if (!follow || chunk.ended) return;
      await sleep(FOLLOW_POLL_MS);
    }
    // By id from here on, since the instance may get another task. A file that shrank was rotated.
    const query = { stream, taskId: chunk.taskId, offset: offset > chunk.size ? 0 : offset } as const;
    chunk = await persist(() => client.call('readLog', { name, query }), follow ? OUTAGE_LIMIT_MS : 0);
  }
}

/** Right after `run`, there is no task yet, or it has no sandbox. */
async function onceStarted(name: string, read: () => Promise<LogPart>): Promise<LogPart> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof ApiError) || !['task-not-found', 'log-not-found'].includes(error.code)) throw error;
      if (attempt === 0) printError([error.message, `Waiting for output from ${name}.`]);
      await sleep(FOLLOW_POLL_MS);
    }
  }
}

/** A pipe or a file gets the bytes as they are, and a terminal gets text that cannot drive it. */
function writerFor({ json }: LogsOptions): (bytes: Buffer, chunk: LogPart) => Promise<void> {
  const decoder = new StringDecoder();
  return async (bytes, { taskId, offset }) => {
    if (bytes.length === 0) return;
    if (json) printJson({ taskId, offset, text: decoder.write(bytes) }, 'one-line');
    else process.stdout.write(process.stdout.isTTY ? printableLines(decoder.write(bytes)) : bytes);
    await drained();
  };
}
