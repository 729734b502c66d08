// Everything that the clients print passes through here, so that users' text cannot drive a terminal.
import { once } from 'node:events';

/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

type Cell = string | number | undefined;

/** A heading, and how to fill the column from a row. */
export type Column<Row> = readonly [heading: string, cell: (row: Row) => Cell];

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

function aligned(rows: readonly (readonly Cell[])[]): string[] {
  const texts = rows.map((row) => row.map((cell) => (cell === undefined || cell === '' ? '-' : printable(`${cell}`))));
  const widths: number[] = [];
  for (const row of texts) row.forEach((text, at) => (widths[at] = Math.max(widths[at] ?? 0, text.length)));
  return texts.map((row) =>
    row.map((text, at) => (at < row.length - 1 ? text.padEnd(widths[at] ?? 0) : text)).join('  '),
  );
}

export function table<Row>(rows: readonly Row[], columns: readonly Column<Row>[]): string[] {
  return aligned([columns.map(([heading]) => heading), ...rows.map((row) => columns.map(([, cell]) => cell(row)))]);
}

/** Labelled values. Those that are undefined are left out. */
export function fields(values: Readonly<Record<string, Cell>>): string[] {
  return aligned(
    Object.entries(values).flatMap(([label, value]) => (value === undefined ? [] : [[`${label}:`, value]])),
  );
}

/** A titled block after an empty line, or nothing when it has no lines. */
export function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', `${title}:`, ...lines.map((line) => `  ${line}`)];
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function ago(time: string): string {
  const seconds = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));
  if (seconds < 120) return `${seconds}s ago`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m ago`;
  if (seconds < 172_800) return `${Math.floor(seconds / 3600)}h ago`;
  return `${Math.floor(seconds / 86_400)}d ago`;
}

/** Without the noise of binary fractions. Mesos counts in thousandths. */
export function amount(value: number | undefined): string {
  return String(Math.round((value ?? 0) * 1000) / 1000);
}

export function pairs(values: Readonly<Record<string, string | number>>): string {
  return Object.entries(values)
    .map(([key, value]) => `${key}=${value}`)
    .join(' ');
}
