// Everything that the clients print passes through here, so that users' text cannot drive a terminal.
import { once } from 'node:events';
import { StringDecoder } from 'node:string_decoder';
import { printable, printableLines } from '@paceline/text/terminal';

function joined(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}

export function print(lines: readonly string[]): void {
  process.stdout.write(joined(lines));
}

/** For a task's bytes. A pipe or a file gets them as they are, and a terminal gets text that cannot drive it. */
export function printBytes(bytes: Buffer, decoder = new StringDecoder()): void {
  process.stdout.write(process.stdout.isTTY ? printableLines(decoder.write(bytes)) : bytes);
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
