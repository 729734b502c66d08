// --var and --var-file. A value may be a secret, so no message repeats one.
import type { Command } from 'commander';
import { EXIT, UserError } from '../common/errors.js';
import { printError } from '../common/output.js';
import { readBytesOf } from '../common/read-file.js';

export interface VariableFlags {
  readonly var?: readonly string[];
  readonly varFile?: readonly string[];
}

export interface GivenVariables {
  readonly values: ReadonlyMap<string, string>;
  /** The names that came from --var. A var file may hold those of many jobs, so nothing need use its names. */
  readonly typed: readonly string[];
}

const MAX_TYPOS = 2;

export function withVariables(command: Command): Command {
  // These are checked later, since commander would repeat a bad one in its error.
  const collect = (text: string, earlier: readonly string[] = []): string[] => [...earlier, text];
  return command
    .option('--var <name=value>', 'the value for ${{ name }} in the files; can be repeated', collect)
    .option('--var-file <file>', 'a file with lines of NAME=VALUE; can be repeated, and --var wins', collect);
}

export async function readVariables({ var: flags = [], varFile: files = [] }: VariableFlags): Promise<GivenVariables> {
  const { A_VARIABLE_NAME, isVariableName } = await import('@paceline/jobspec');
  const typed = flags.map((flag) => {
    const name = flag.slice(0, Math.max(0, flag.indexOf('=')));
    if (isVariableName(name)) return [name, flag.slice(name.length + 1)] as const;
    throw new UserError(`--var takes NAME=VALUE, where the name has ${A_VARIABLE_NAME}.`, EXIT.usage);
  });
  const sources: Iterable<readonly [string, string]>[] = [];
  for (const file of files) sources.push(await readVariableFile(file));
  return { values: new Map([...sources, typed].flatMap((pairs) => [...pairs])), typed: typed.map(([name]) => name) };
}

async function readVariableFile(file: string): Promise<Map<string, string>> {
  const { JobSpecError, parseVariables } = await import('@paceline/jobspec');
  const bytes = await readBytesOf('--var-file', file);
  try {
    return parseVariables(bytes);
  } catch (error) {
    if (!(error instanceof JobSpecError)) throw error;
    throw new UserError(error.message.replace(/^/gm, () => `${file}: `));
  }
}

/** A misspelt --var would leave a var file's value in force, so it is refused. Any other that is unused does no harm. */
export async function checkUnused({ typed }: GivenVariables, used: ReadonlySet<string>): Promise<void> {
  for (const name of new Set(typed.filter((one) => !used.has(one)))) {
    const { distance } = await import('fastest-levenshtein');
    const isLike = (other: string): boolean =>
      distance(name.toLowerCase(), other.toLowerCase()) <= Math.min(MAX_TYPOS, other.length - 1);
    const meant = [...used].find((other) => !typed.includes(other) && isLike(other));
    if (meant !== undefined) throw new UserError(`No job file uses --var ${name}. Did you mean ${meant}?`);
    printError([`warning: No job file uses --var ${name}.`]);
  }
}
