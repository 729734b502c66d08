// Flags that several commands share.
import { accessSync, constants, lstatSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { A_DURATION, durationMs } from '@paceline/jobspec/units';
import { grouped } from '@paceline/text/numbers';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { BenchError } from '../errors.js';
import type { OutputOptions } from '../report/publish.js';
import { MAX_ROUNDS } from '../report/result.js';
import { STORMS } from '../storms/catalog.js';

const MAX_WORKERS = 64;
const WHOLE_NUMBER = /^\d[\d_]*$|^\d{1,3}(,\d{3})+$/;

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    const value = WHOLE_NUMBER.test(text) ? Number(text.replace(/[_,]/g, '')) : NaN;
    if (value >= min && value <= max) return value;
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${grouped(max)}.`);
  };
}

/** Checked before the run, so that minutes of measuring are not lost to a typing mistake. */
function writablePath(text: string): string {
  const path = resolve(text);
  try {
    accessSync(`${dirname(path)}/`, constants.W_OK);
  } catch {
    throw new InvalidArgumentError(`The folder ${dirname(path)} does not exist or cannot be written to.`);
  }
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InvalidArgumentError('That is a folder. Give the name of a file.');
  }
  return path;
}

/** A flag takes the next argument, so the ending is what tells a report's name from an input or a storm. */
function reportPath(format: 'json' | 'html', otherwise = ''): (text: string) => string {
  return (text) => {
    if (text.toLowerCase().endsWith(`.${format}`)) return writablePath(text);
    throw new InvalidArgumentError(`Give a file name that ends in .${format}${otherwise}.`);
  };
}

function newTracePath(text: string): string {
  const remedy = 'Name a new file, or put --record last to record to a temporary one.';
  if (Object.hasOwn(STORMS, text)) throw new InvalidArgumentError(`That is the name of a storm. ${remedy}`);
  const path = writablePath(text);
  if (lstatSync(path, { throwIfNoEntry: false })) throw new InvalidArgumentError(`That file exists. ${remedy}`);
  return path;
}

/** By identity, since a link gives one file several names. */
export function refuseToOverwrite(inputs: readonly string[], { json, html }: OutputOptions): void {
  for (const output of [json, html]) {
    const existing = typeof output === 'string' && statSync(output, { bigint: true, throwIfNoEntry: false });
    if (!existing) continue;
    for (const input of inputs) {
      const { dev, ino } = statSync(input, { bigint: true });
      if (dev === existing.dev && ino === existing.ino) {
        throw new BenchError(`The report would overwrite the input ${input}. Give the report another name.`);
      }
    }
  }
}

/** Gives the options of `OutputOptions`. */
export function addOutputOptions(command: Command): Command {
  return command
    .option(
      '--json [file]',
      'save the report as FILE.json, or print it in place of the table',
      reportPath('json', ', or put --json last to print the report'),
    )
    .option('--html <file>', 'save the report as FILE.html, with plots', reportPath('html'));
}

export function addRoundsOption(command: Command, byDefault?: number): Command {
  return command.option('--rounds <n>', 'how often to measure', wholeNumber(1, MAX_ROUNDS), byDefault);
}

/** Gives the options of `Setup`. */
export function addSetupOptions(command: Command): Command {
  const store = new Option('--store <kind>', 'postgres starts a temporary server with durable settings');
  return command
    .addOption(store.choices(['sqlite', 'postgres']).default('sqlite'))
    .option('--workers <n>', "the scheduler's worker threads; 0 builds on the main thread", wholeNumber(0, MAX_WORKERS))
    .option('--record [file]', "have the scheduler record a trace; a new file keeps the first round's", newTracePath)
    .option('--profile <dir>', "save a CPU profile of each of the scheduler's threads", (dir: string) => resolve(dir))
    .option('--serve-arg <arg>', 'pass an argument to "paceline serve"; may be repeated', appended);
}

function patienceSeconds(text: string): number {
  const ms = durationMs(WHOLE_NUMBER.test(text) ? `${text.replace(/[_,]/g, '')}s` : text);
  if (ms >= 1000 && ms <= durationMs('3w')) return ms / 1000;
  throw new InvalidArgumentError(`Give ${Number.isNaN(ms) ? A_DURATION : 'a duration from 1s to 3w'}.`);
}

export function addPatienceOption(command: Command): Command {
  const help = 'how long nothing may happen before the missing tasks count as lost; a bare number is seconds';
  return command.option('--patience <duration>', help, patienceSeconds, 30);
}

export function appended(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
