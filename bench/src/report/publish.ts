import { writeFile } from 'node:fs/promises';
import { EXIT } from '../exit-status.js';
import { renderHtml } from './html.js';
import { renderJson } from './json.js';
import { createReport, type Measurements } from './result.js';
import { markdownTable, renderText } from './text.js';

export interface OutputOptions {
  /** A path, or true for stdout in place of the table. */
  readonly json?: string | true | undefined;
  readonly html?: string | undefined;
  /** Prints the tables as Markdown. */
  readonly markdown?: boolean | undefined;
}

/** Prints and saves the report. Its conclusion sets the exit status. */
export async function publish(measurements: Measurements, { json, html, markdown }: OutputOptions): Promise<void> {
  const report = createReport(measurements);
  process.exitCode = EXIT[report.conclusion];
  process.stdout.write(json === true ? renderJson(report) : renderText(report, markdown ? markdownTable : undefined));
  if (typeof json === 'string') await writeFile(json, renderJson(report));
  if (html !== undefined) await writeFile(html, renderHtml(report));
}
