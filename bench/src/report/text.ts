import { faultsOf, type Report } from './result.js';
import { figureRows, groupsOf, remarksOn, verdictRows, type Rows } from './summary.js';

/** Names come from files and command lines, and must not drive the terminal. */
export function printable(line: string): string {
  return line.replace(/\p{Cc}/gu, ' ');
}

export function alignRows(rows: Rows): string[] {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const align = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(align).join('   ').trimEnd());
}

export function joinParagraphs(paragraphs: readonly (readonly string[])[]): string {
  const filled = paragraphs.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.map(printable).join('\n')).join('\n\n')}\n`;
}

export function renderText(report: Report): string {
  return joinParagraphs([
    [report.title],
    ...groupsOf(report.series).map((group) => alignRows(figureRows(group))),
    remarksOn(report),
    report.verdicts.length === 0 ? [] : alignRows(verdictRows(report)),
    faultsOf(report).map((fault) => `FAILED: ${fault}`),
    report.verdicts.length === 0 ? [] : [`Verdict: ${report.conclusion}.`],
  ]);
}
