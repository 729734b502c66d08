import type { ErrorCode, YAMLError } from 'yaml';
import { MAX_PROBLEMS } from '../limits.js';
import { fileProblem, type JobProblem, type Position } from '../problems.js';
import { JSON_COMMENT, NO_BREAK_SPACE } from './slips.js';

const QUOTE_IT = 'Put the value in quotes if it is meant as text.';
const REMEDIES: Partial<Record<ErrorCode, string>> = {
  BAD_SCALAR_START: QUOTE_IT,
  TAG_RESOLVE_FAILED: QUOTE_IT,
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put a value that holds ": " in quotes.',
  MULTILINE_IMPLICIT_KEY: 'Each line needs a key, a colon and a space; a comment starts with #.',
  BAD_DQ_ESCAPE: 'Double the backslash.',
};

/** Slips that are hard to see, and that the parser reports as something else, often lines later. */
const SLIPS = [
  { pattern: /^```/m, sentence: 'This is a Markdown code fence. Remove it.' },
  { pattern: /(^ *|:)\u00a0/m, sentence: NO_BREAK_SPACE },
  { only: 'yaml', pattern: /^ *\t/m, sentence: 'This line is indented with a tab. Indent with spaces.' },
  { only: 'json', pattern: /(?<=^|\s)\/[/*]/, sentence: JSON_COMMENT },
];

/** One for each line, as the rest of a line's errors follow from its first. */
export function syntaxProblems(
  text: string,
  errors: readonly YAMLError[],
  positionAt: (offset: number) => Position,
): JobProblem[] {
  const byLine = new Map<number, JobProblem>();
  const add = (offset: number, sentence: string): void => {
    const position = positionAt(offset);
    if (!byLine.has(position.line)) byLine.set(position.line, fileProblem(sentence, position));
  };
  const format = /^\s*[{[/]/.test(text) ? 'json' : 'yaml';
  for (const { only = format, pattern, sentence } of SLIPS) {
    const offset = only === format ? text.search(pattern) : -1;
    if (offset >= 0) add(offset, sentence);
  }
  for (const { code, message, pos } of errors) {
    // The library ends some messages with a piece of the file, which may be a secret.
    const cause = message.replace(/: .*/s, '');
    add(pos[0], `This is not valid YAML or JSON. ${cause}. ${REMEDIES[code] ?? ''}`.trimEnd());
    if (byLine.size > MAX_PROBLEMS) break;
  }
  return [...byLine.values()];
}
