// Tables, sections, numbers and examples as lines of text.
import { alignRows } from '@paceline/text/terminal';
import type { Command } from 'commander';

type Cell = string | number | undefined;

/** A heading, and how to fill the column from a row. */
export type Column<Row> = readonly [heading: string, cell: (row: Row) => Cell];

function aligned(rows: readonly (readonly Cell[])[]): string[] {
  const texts = rows.map((row) => row.map((cell) => String(cell ?? '') || '-'));
  return alignRows(texts, '  ');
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

/** Without the noise of binary fractions. Mesos counts in thousandths. */
export function amount(value: number | undefined): string {
  return String(Math.round((value ?? 0) * 1000) / 1000);
}

export function pairs(values: Readonly<Record<string, string | number>>): string {
  return Object.entries(values)
    .map(([key, value]) => `${key}=${value}`)
    .join(' ');
}

/** Ends a command's help with command lines, each given without the program's name. */
export function withExamples(command: Command, ...examples: readonly string[]): Command {
  const lines = section(
    'Examples',
    examples.map((example) => `paceline ${example}`),
  );
  return command.addHelpText('after', lines.join('\n'));
}
