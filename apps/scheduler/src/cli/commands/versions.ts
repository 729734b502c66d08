// diff and spec.
import type { Command } from 'commander';
import { parseCount } from '../../common/flags.js';
import { printJson, show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { withExamples } from '../format.js';
import { changeText } from '../plan-text.js';

type DiffOptions = ClientOptions & { readonly showValues?: boolean };

export function addVersionCommands(program: Command): void {
  const diff = clientCommand(program, 'diff <job>', 'show what differs between two versions of a job')
    .argument('[from]', 'one that history lists (default: the one before the newest)', parseCount)
    .argument('[to]', 'another (default: the newest)', parseCount)
    .option('--show-values', 'show the values of variables and other secrets that differ');
  withExamples(diff, 'diff web', 'diff web 2 5').action(showDiff);

  const spec = clientCommand(program, 'spec <job>', 'print a job as a file, with its secrets if you are an admin');
  spec.argument('[version]', 'one that history lists (default: the newest)', parseCount);
  withExamples(spec, 'spec web', 'spec web 2').action(showSpec);
}

async function showDiff(
  name: string,
  from: number | undefined,
  to: number | undefined,
  options: DiffOptions,
): Promise<void> {
  const diff = await connect(options).call('diffVersions', {
    name,
    query: { from, to, showValues: options.showValues },
  });
  const versions = `version ${diff.from} and version ${diff.to}`;
  show(options, diff, () =>
    diff.changes.length === 0
      ? [`No value that you may see differs between ${versions}.`]
      : [`Between ${versions}:`, ...diff.changes.map((change) => `  ${changeText(change)}`)],
  );
}

async function showSpec(name: string, version: number | undefined, options: ClientOptions): Promise<void> {
  // With its secrets hidden, running the file would overwrite them.
  const file = await connect(options).call('getJobText', { name, query: { version, showValues: true } });
  if (options.json) printJson(file);
  // The text has its own escapes for what a terminal would act on, and any further ones would change the job.
  else process.stdout.write(file.text);
}
