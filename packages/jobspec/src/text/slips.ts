// Slips that YAML can take for text, so that the file would be misread or be refused for another reason.
import { visit, type Document } from 'yaml';
import { fileProblem, type JobProblem, type Position } from '../problems.js';
import { positionIn } from './decode.js';
import { MASKED } from './variables.js';

export const NO_BREAK_SPACE = 'This is a no-break space. Type an ordinary one.';
export const JSON_COMMENT = 'JSON has no comments. Remove this one, or start it with #.';

/** Finding the line of each costs a pass over the text. */
const MAX_COMMENTS = 10;
const STRING_OR_COMMENT = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;

/** The comments of a text that is JSON but for them, or else the comment that it starts with. */
export function jsonComments(text: string): JobProblem[] {
  if (!/^\s*[{[/]/.test(text)) return [];
  const offsets: number[] = [];
  const rest = text.replace(STRING_OR_COMMENT, (part, offset: number) => {
    if (part.startsWith('"')) return part;
    if (offsets.length < MAX_COMMENTS) offsets.push(offset);
    return ' ';
  });
  const comments = offsets.length > 0 && isJson(rest) ? offsets : offsets.filter((at) => at === text.search(/\S/));
  return comments.map((offset) => fileProblem(JSON_COMMENT, positionIn(text, offset)));
}

/** Masked variables and commas at the end of a list or a map are let through, as the YAML reader takes them. */
function isJson(text: string): boolean {
  try {
    JSON.parse(text.replace(MASKED, '0').replace(/,(?=\s*[\]}])/g, ''));
    return true;
  } catch {
    return false;
  }
}

/** Those outside quotes that stand where YAML needs a space: around a key or a value, or after its `:` or `-`. */
export function noBreakSpaces(
  text: string,
  document: Document,
  positionAt: (offset: number) => Position,
): JobProblem[] {
  const problems: JobProblem[] = [];
  visit(document, {
    Scalar(place, { type, range }) {
      if (type !== 'PLAIN' || !range) return;
      const [start, end] = range;
      const written = text.slice(start, end);
      if (!written.includes('\u00a0')) return;
      const startsLine = /^[ -]*$/.test(text.slice(start + 1 - positionAt(start).column, start));
      const afterColon = place === 'key' || startsLine ? /^(?:-|[\w.-]+:)\u00a0/.exec(written) : null;
      const at = afterColon ? afterColon[0].length - 1 : written.search(/^\u00a0|\u00a0(?:$|#)/);
      if (at >= 0) problems.push(fileProblem(NO_BREAK_SPACE, positionAt(start + at)));
    },
  });
  return problems;
}
