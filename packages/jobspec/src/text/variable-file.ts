// Node reads the values, but it skips a line that it does not understand and cuts some values short. So each is checked.
import { parseEnv } from 'node:util';
import { MAX_FILE_BYTES, MAX_PROBLEMS } from '../limits.js';
import { fileProblem, JobSpecError, type JobProblem } from '../problems.js';
import { textOf, type Source } from './decode.js';
import { A_VARIABLE_NAME, isVariableName } from './variables.js';

/** One line, or several if a value in quotes runs on. */
const ENTRY = /(?:[^\n=#]*=[^\S\n]*(?:"[^"]*"|'[^']*'))?[^\n]*\n?/g;
const ASSIGNMENT = /^(?:export\s+)?([^=]*)=(.*)$/s;

/** Reads lines of NAME=VALUE, as in a `.env` file. Throws a `JobSpecError`, which repeats nothing of the file. */
export function parseVariables(source: Source): Map<string, string> {
  const text = textOf(source, MAX_FILE_BYTES).replace(/\r\n?/g, '\n');
  const variables = new Map<string, string>();
  const problems: JobProblem[] = [];
  let line = 1;
  for (const [entry] of text.matchAll(ENTRY)) {
    if (!/^\s*(#|$)/.test(entry)) {
      const [, name, value = ''] = ASSIGNMENT.exec(entry.trim()) ?? [];
      const fault = faultOf(name?.trim(), value);
      if (fault !== undefined) problems.push(fileProblem(fault, { line, column: entry.search(/\S/) + 1 }));
      else if (name) variables.set(name.trim(), (parseEnv(`V=${value.trim()}`) as { V?: string }).V ?? '');
    }
    if (problems.length > MAX_PROBLEMS) break;
    line += entry.split('\n').length - 1;
  }
  if (problems.length > 0) throw new JobSpecError(problems);
  return variables;
}

function faultOf(name: string | undefined, written: string): string | undefined {
  if (name === undefined) return 'This line is not NAME=VALUE. A comment starts with #.';
  if (!isVariableName(name)) return `This line must start with NAME=, where the name has ${A_VARIABLE_NAME}.`;
  const value = written.trim();
  if (/^[“”„‘’`]/.test(value)) return 'The value starts with a curly quote or a backtick. Put it in straight quotes.';
  if (/^["']/.test(value)) {
    if (/^("[^"]*"|'[^']*')(\s*#[^\n]*)?$/.test(value)) return undefined;
    return 'The value must end at its closing quote. If it holds one kind of quote, put it in the other kind.';
  }
  const isCutShort = /^(?:[^#]*[^\s#])?#/.test(written);
  return isCutShort ? 'The value holds a #. Put the value in quotes, or put a space before a comment.' : undefined;
}
