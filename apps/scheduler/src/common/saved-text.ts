// What editors, shells and web pages do to a small file of plain lines. No message quotes it, since it may be secret.
import { UserError } from './errors.js';

/** Byte order marks where two files were joined, what web pages add to copied text, and DOS's end-of-file mark. */
// eslint-disable-next-line no-control-regex
const INVISIBLE = /[\ufeff\u200b\u200e\u200f\u2060\u00ad\x1a]/g;

/** The lines of a text, whatever ends them, without the characters that nobody sees. */
export function linesOf(text: string, source: string): string[] {
  if (text.includes('\0')) {
    throw new UserError(`${source} is not UTF-8 text, and may be UTF-16 or binary. Save it as UTF-8.`);
  }
  return text.replace(INVISIBLE, '').split(/\r\n|\r|\n/);
}

/** What is between the quotes, if the whole text is in straight or curly ones. */
export function insideQuotes(text: string): string | undefined {
  return /^["'`“”„‘’](.*)["'`“”‘’]$/s.exec(text)?.[1];
}
