import { alignRows, printable } from '@paceline/text/terminal';
import { faultsOf, type Report } from './result.js';
import { figureRows, groupsOf, remarksOn, verdictRows, type Rows } from './summary.js';

export function joinParagraphs(paragraphs: readonly (readonly string[])[]): string {
  const filled = paragraphs.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.map(printable).join('\n')).join('\n\n')}\n`;
}

export function markdownTable([headings = [], ...rows]: Rows): string[] {
  return [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
}

export function renderText(report: Report, table: (rows: Rows) => string[] = alignRows): string {
  return joinParagraphs([
    [report.title],
    ...groupsOf(report.series).map((group) => table(figureRows(group))),
    remarksOn(report),
    report.verdicts.length === 0 ? [] : table(verdictRows(report)),
    faultsOf(report).map((fault) => `FAILED: ${fault}`),
    report.verdicts.length === 0 ? [] : [`Verdict: ${report.conclusion}.`],
  ]);
}
