import { readFileSync } from 'node:fs';
import { fileWith } from '@paceline/testkit/temporary';
import { Command } from 'commander';
import { expect, it } from 'vitest';
import { addReplayCommand } from '../src/commands/replay.js';
import { addStormCommand } from '../src/commands/storm.js';
import { bench } from './program.js';

const TINY = ['--tasks', '1', '--agents', '1'];

async function expectUsageError(args: string[], remedy: string) {
  const program = new Command().exitOverride().configureOutput({ writeErr() {} });
  addStormCommand(program);
  addReplayCommand(program);
  await expect(program.parseAsync(args, { from: 'user' })).rejects.toMatchObject({
    name: expect.stringMatching(/^(CommanderError|InvalidArgumentError)$/),
    message: expect.stringContaining(remedy),
  });
}

it.each([
  [['storm', 'hail'], 'huge-job, small-jobs'],
  [['--tasks', '1e3'], 'a whole number from 1 to 1,000,000'],
  [['--store', 'mysql'], 'sqlite, postgres'],
  [['--html', 'no/such/folder/report.html'], 'does not exist'],
  [['storm', '--json', 'rescinds', ...TINY], 'ends in .json, or put --json last'],
  [['storm', '--html', 'rescinds', ...TINY], 'ends in .html'],
  [['storm', '--record', 'rescinds', ...TINY], 'the name of a storm. Name a new file, or put --record last'],
  [['storm', 'rescinds', '--peer', 'go'], 'only the huge-job storm'],
  [['replay', 'trace', '--speed', 'fast'], 'such as 10 or 0.5, or max'],
  [['replay', 'trace', '--scale', '0'], 'Give a number from 0.001'],
])('refuses %j before it starts anything', (args, remedy) => expectUsageError(args, remedy));

it.each([
  ['--json', 'ends in .json'],
  ['--html', 'ends in .html'],
  ['--record', 'That file exists'],
])('replay %s does not take an input for its file', async (flag, remedy) => {
  const input = fileWith('nodes');
  await expectUsageError(['replay', flag, input, 'pods'], remedy);
  expect(readFileSync(input, 'utf8')).toBe('nodes');
});

it('ends with status 2 on such a refusal', async () => {
  expect(await bench(['storm', 'hail'])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('huge-job') });
});
