import { RE2JS, RE2JSException } from 're2js';
import { MAX_PATTERN_SIZE } from './limits.js';

const ESCAPE = String.raw`\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.`;
const CLASS = String.raw`\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*(?:\]|\\?$)`;
const REPEAT = String.raw`\{(?:\d+,)?(\d+),?\}`;
const PART = new RegExp(`${ESCAPE}|${CLASS}|${REPEAT}|.`, 'gs');
/** One such as `\pL` is a table of hundreds of ranges. */
const UNICODE_CLASS_SIZE = 32;

/** What is wrong with the pattern, if anything. */
export function patternFault(pattern: string): string | undefined {
  // Measured first, as compiling a short pattern with large counts can take seconds.
  if (pattern.length > MAX_PATTERN_SIZE || writtenOutSize(pattern) > MAX_PATTERN_SIZE) {
    return `has a pattern of over ${MAX_PATTERN_SIZE} characters, with its repeats written out`;
  }
  // The library folds the case of a range one character at a time.
  if (/\(\?\w*i/.test(pattern) && /-(\\x\{|[^\0-\u07ff])/.test(pattern)) {
    return 'has a pattern that ignores case in a wide range of characters. List both cases instead';
  }
  try {
    RE2JS.compile(pattern);
    return undefined;
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    // The library ends its message with a piece of the pattern, which may have come from a variable.
    const cause = error.message.replace('error parsing regexp: ', '').replace(/: .*/s, '');
    return `has a bad pattern (${cause}). Use RE2 syntax, which has no look-around or back-references`;
  }
}

function writtenOutSize(pattern: string): number {
  const groupStarts: number[] = [];
  let size = 0;
  let lastSize = 0;
  for (const [part, count] of pattern.matchAll(PART)) {
    if (part === '(') groupStarts.push(size);
    else if (part === ')') lastSize = Math.max(1, size - (groupStarts.pop() ?? 0));
    else if (count !== undefined) size += lastSize * Math.min(Number(count), MAX_PATTERN_SIZE);
    else size += lastSize = sizeOf(part);
  }
  return size;
}

function sizeOf(part: string): number {
  if (part.startsWith('\\Q')) return part.length;
  return 1 + UNICODE_CLASS_SIZE * (part.match(/\\p/gi)?.length ?? 0);
}
