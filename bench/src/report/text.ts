import { alignRows, printable } from '@paceline/text/terminal';
import { faultsOf, type Report } from './result.js';
import { figureRows, groupsOf, remarksOn, verdictRows } from './summary.js';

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
