import { StringDecoder } from 'node:string_decoder';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, parseInstanceList, SOME_INSTANCES } from '@paceline/api';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseCount } from '../../common/flags.js';
import { drained, printBytes, printError, printJson } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { OUTAGE_LIMIT_MS, persist } from '../client/wait.js';
import { withExamples } from '../format.js';
import { firstPartQuery, FOLLOW_POLL_MS, partsFrom, type LogPart, type ReadOptions } from '../logs/parts.js';
import { SeveralInstances } from '../logs/several-instances.js';

interface LogsOptions extends ClientOptions, ReadOptions {
  /** A number, or a list. */
  readonly instance?: string;
  readonly all?: boolean;
  readonly task?: string;
}

export function addLogsCommand(program: Command): void {
  const logs = clientCommand(program, 'logs <job>', "print the output of a job's tasks, from their agents' sandboxes")
    .option(
      '-i, --instance <numbers>',
      "the instance to read, or several, such as 0,2-5 (default: that of the job's newest live task)",
      addInstances,
    )
    .addOption(new Option('-a, --all', 'read every instance').conflicts('instance'))
    .option('-f, --follow', 'go on until the tasks end')
    .option('--stderr', 'read stderr in place of stdout')
    .option('--sidecar <name>', 'read this sidecar in place of the main task')
    .option('-p, --previous', "read the task that ran last before the instance's present one")
    .addOption(new Option('--task <id>', 'read this very task').conflicts(['instance', 'all', 'previous']))
    .option('--tail-bytes <count>', 'start this far before the end', parseCount);
  const examples = [
    'logs web --all --follow',
    'logs web --instance 0,2-5',
    'logs web --sidecar proxy',
    'logs web --instance 2 --previous --stderr',
  ];
  withExamples(logs, ...examples).action((name: string, options: LogsOptions) =>
    options.all || /[,-]/.test(options.instance ?? '')
      ? new SeveralInstances(connect(options), name, options).print(options.instance)
      : printOneTask(name, options),
  );
}

function addInstances(text: string, earlier: string | undefined): string {
  if (!parseInstanceList(text)) throw new InvalidArgumentError(`Give ${SOME_INSTANCES}, or use --all.`);
  return earlier === undefined ? text : `${earlier},${text}`;
}

async function printOneTask(name: string, options: LogsOptions): Promise<void> {
  const client = connect(options);
  const { previous, task: taskId, follow, json } = options;
  const instance = options.instance === undefined ? undefined : Number(options.instance);
  const readFirst = (): Promise<LogPart> =>
    client.call('readLog', { name, query: { ...firstPartQuery(options), instance, taskId } });
  const first = await (follow && !previous && taskId === undefined ? onceStarted(name, readFirst) : readFirst());
  const parts = partsFrom(first, options, (query) =>
    persist(() => client.call('readLog', { name, query }), follow ? OUTAGE_LIMIT_MS : 0),
  );
  const decoder = new StringDecoder();
  for await (const { offset, bytes } of parts) {
    if (json) printJson({ taskId: first.taskId, offset, text: decoder.write(bytes) }, 'one-line');
    else printBytes(bytes, decoder);
    await drained();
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
