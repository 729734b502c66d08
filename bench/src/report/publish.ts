import { writeFile } from 'node:fs/promises';
import { renderHtml } from './html.js';
import { renderJson } from './json.js';
import { createReport, faultsOf, type Measurements } from './result.js';
import { renderText } from './text.js';

export interface OutputOptions {
  /** A path, or true for stdout in place of the table. */
  readonly json?: string | true | undefined;
  readonly html?: string | undefined;
}

/** Prints and saves the report. A fault in the books sets the exit status. */
export async function publish(measurements: Measurements, { json, html }: OutputOptions): Promise<void> {
  const report = createReport(measurements);
  if (faultsOf(report).length > 0) process.exitCode = 1;
  process.stdout.write(json === true ? renderJson(report) : renderText(report));
  if (typeof json === 'string') await writeFile(json, renderJson(report));
  if (html !== undefined) await writeFile(html, renderHtml(report));
}
