import { MAX_DEPTH } from '../limits.js';

const [QUOTE, BACKSLASH, COLON] = [0x22, 0x5c, 0x3a];

/**
 * JSON is YAML too, but `JSON.parse` is about a hundred times faster. Undefined for text that needs the YAML reader:
 * what is not JSON, and what `JSON.parse` would let through, such as a repeated key.
 */
export function readPlainJson(text: string): object | undefined {
  if (!/^\s*(\{\s*"|\[\s*\{)/.test(text)) return undefined;
  let value: object;
  try {
    value = JSON.parse(text) as object;
  } catch {
    return undefined;
  }
  return countKeys(value, 1) === countColons(text) ? value : undefined;
}

/** NaN for a value that the YAML reader refuses. */
function countKeys(value: unknown, depth: number): number {
  if (typeof value !== 'object' || value === null) return 0;
  if (depth > MAX_DEPTH || Object.hasOwn(value, '__proto__')) return NaN;
  const items = Object.values(value);
  let count = Array.isArray(value) ? 0 : items.length;
  for (const item of items) count += countKeys(item, depth + 1);
  return count;
}

/** Outside strings, JSON has one colon for each key. */
function countColons(text: string): number {
  let count = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === BACKSLASH) at++;
    else if (code === QUOTE) inString = !inString;
    else if (code === COLON && !inString) count++;
  }
  return count;
}
