import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { Option, type Command } from 'commander';
import { CommandError } from '../../common/errors.js';
import type { LogsBody } from '../../server/api/schemas/index.js';
import { jobPath } from '../api-client.js';
import { clientCommand, connect, type ClientOptions } from '../connection.js';
import { parseCount } from '../../common/flags.js';
import { withExamples } from '../help.js';
import { drained, printableLines, printError, printJson } from '../../common/output.js';
import { OUTAGE_LIMIT_MS, persist } from '../wait.js';

interface LogsOptions extends ClientOptions {
  readonly instance?: number;
  readonly task?: string;
  readonly follow?: boolean;
  readonly stderr?: boolean;
  readonly previous?: boolean;
  readonly tailBytes?: number;
}

const CHUNK_BYTES = 64 * 1024;
const FOLLOW_POLL_MS = 500;

export function addLogsCommand(program: Command): void {
  const logs = clientCommand(program, 'logs <job>')
    .description("print a task's output, from its agent's sandbox")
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
  const path = jobPath(name, '/logs');
  const { instance, previous, task: taskId, follow, tailBytes } = options;
  const file = { stream: options.stderr ? 'stderr' : 'stdout', length: CHUNK_BYTES };
  const write = writerFor(options);

  const readFirst = (): Promise<LogsBody> =>
    client.get(path, { ...file, instance, previous, taskId, offset: -(tailBytes ?? 0) });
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
    const query = { ...file, taskId: chunk.taskId, offset: offset > chunk.size ? 0 : offset };
    chunk = await persist(() => client.get<LogsBody>(path, query), follow ? OUTAGE_LIMIT_MS : 0);
  }
}

/** Right after `run`, there is no task yet, or it has no sandbox. */
async function onceStarted(name: string, read: () => Promise<LogsBody>): Promise<LogsBody> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof CommandError) || !['task-not-found', 'log-not-found'].includes(error.code)) throw error;
      if (attempt === 0) printError([error.message, `Waiting for output from ${name}.`]);
      await sleep(FOLLOW_POLL_MS);
    }
  }
}

/** A pipe or a file gets the bytes as they are, and a terminal gets text that cannot drive it. */
function writerFor({ json }: LogsOptions): (bytes: Buffer, chunk: LogsBody) => Promise<void> {
  const decoder = new StringDecoder();
  return async (bytes, { taskId, offset }) => {
    if (bytes.length === 0) return;
    if (json) printJson({ taskId, offset, text: decoder.write(bytes) }, 'one-line');
    else process.stdout.write(process.stdout.isTTY ? printableLines(decoder.write(bytes)) : bytes);
    await drained();
  };
}
