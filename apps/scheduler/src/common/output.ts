// Everything that the clients print passes through here, so that users' text cannot drive a terminal.
import { once } from 'node:events';

/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line that shows as it is. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => (character === '\n' ? '\\n' : escaped(character)));
}

/** As `printable`, but line ends and tabs keep their meaning. */
export function printableLines(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (unsafe) => ('\n\t'.includes(unsafe) ? unsafe : escaped(unsafe)));
}

function joined(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}

export function print(lines: readonly string[]): void {
  process.stdout.write(joined(lines));
}

/** Lets a slow reader of the output hold back a stream, which would otherwise fill memory. */
export async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
}

/** For progress, hints and errors, which stay out of a pipe. */
export function printError(lines: readonly string[]): void {
  process.stderr.write(joined(lines));
}

/** JSON leaves some unsafe characters as they are. Their escapes parse to the same value. */
export function printJson(value: unknown, layout: 'indented' | 'one-line' = 'indented'): void {
  print(JSON.stringify(value, undefined, layout === 'indented' ? 2 : 0).split('\n'));
}

export function show(options: { readonly json?: boolean }, value: unknown, describe: () => readonly string[]): void {
  if (options.json) printJson(value);
  else print(describe());
}
