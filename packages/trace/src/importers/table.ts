// CSV as people and spreadsheets save it.
import { CsvError, parse, type Info } from 'csv-parse/sync';
import { malformed, quoted, TraceError } from '../errors.js';
import { readText } from '../files.js';

const DELIMITERS = [',', ';', '\t', '|'];
const LINE_BREAKS = ['\r\n', '\n', '\r'];
const MAX_TABLE_BYTES = 64 * 2 ** 20;
const MAX_LINES_ABOVE_HEADER = 50;
/** Three decimals are refused, because 12.000 is twelve thousand in much of the world. */
const WHOLE_NUMBER = /^(\d{1,15})(?:[.,]0{1,2})?$/;
const SCIENTIFIC = /^\d\.(\d+)e\+?(\d+)$/i;
const SUM_LABEL = /^(grand |sub)?(totals?|sum):?$/i;

export interface Header {
  readonly line: number;
  readonly delimiter: string;
  readonly columns: readonly string[];
}

function columnName(cell: string): string {
  return cell
    .trim()
    .replace(/([a-z])([A-Z][a-z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[\s_-]+/g, '_');
}

/** The first line that has two of the known columns. Whatever stands above it is a title. */
export function findHeader(text: string, known: readonly string[]): Header | undefined {
  for (const [index, line] of text.split(/\r\n|\n|\r/, MAX_LINES_ABOVE_HEADER).entries()) {
    for (const delimiter of DELIMITERS) {
      const columns = line.replaceAll('"', '').split(delimiter).map(columnName);
      if (columns.filter((name) => known.includes(name)).length >= 2) return { line: index + 1, delimiter, columns };
    }
  }
  return undefined;
}

export class Row {
  readonly #path: string;
  readonly #line: number;
  readonly #columns: readonly string[];
  readonly #cells: readonly string[];

  constructor(path: string, line: number, columns: readonly string[], cells: readonly string[]) {
    this.#path = path;
    this.#line = line;
    this.#columns = columns;
    this.#cells = cells;
  }

  /** Empty when the table has no such column. */
  text(column: string): string {
    return this.#cells[this.#columns.indexOf(column)]?.trim() ?? '';
  }

  number(column: string): number {
    const text = this.text(column);
    const digits = WHOLE_NUMBER.exec(text)?.[1];
    if (digits !== undefined) return Number(digits);
    // With fewer decimals than its exponent, a spreadsheet has rounded the number.
    const [, decimals = '', exponent] = SCIENTIFIC.exec(text) ?? [];
    if (decimals.length >= Number(exponent) && Number.isSafeInteger(Number(text))) return Number(text);
    const found = text === '' ? 'empty' : quoted(text);
    throw this.problem(`${column} is ${found}. Write a whole number in plain digits, such as 12000.`);
  }

  optionalNumber(column: string): number | undefined {
    return this.text(column) === '' ? undefined : this.number(column);
  }

  problem(text: string): TraceError {
    return malformed(this.#path, this.#line, text);
  }
}

export async function readTable(path: string, required: readonly string[]): Promise<Row[]> {
  const { text, isWhole } = await readText(path, MAX_TABLE_BYTES);
  if (!isWhole) throw new TraceError('malformed', `${path} is over the limit of 64 MiB for CSV. Replay a part of it.`);
  const header = findHeader(text, required);
  if (!header) throw malformed(path, 1, `there is no header. It needs the columns ${required.join(', ')}.`);
  checkColumns(path, header, required);
  const { columns, line: headerLine } = header;
  const width = columns.findLastIndex(Boolean) + 1;
  return recordsBelow(path, text, header).flatMap(({ record, info }) => {
    if (record.every((cell, at) => columnName(cell) === (columns[at] ?? ''))) return [];
    const row = new Row(path, info.lines + headerLine, columns, record);
    if (record.some((cell) => SUM_LABEL.test(cell))) throw row.problem('this is a row of totals. Remove it.');
    if (record.length >= width && !record.slice(columns.length).some(Boolean)) return [row];
    throw row.problem(`the row has ${record.length} cells, and the header has ${width}. Repair the row or remove it.`);
  });
}

function checkColumns(path: string, { line, columns }: Header, required: readonly string[]): void {
  const missing = required.filter((name) => !columns.includes(name));
  if (missing.length > 0) {
    throw malformed(path, line, `the header lacks ${missing.join(', ')}. It needs the columns ${required.join(', ')}.`);
  }
  const twice = required.find((name) => columns.indexOf(name) !== columns.lastIndexOf(name));
  if (twice) throw malformed(path, line, `the header has the column ${twice} twice. Remove one.`);
}

function recordsBelow(path: string, text: string, { line, delimiter }: Header): { record: string[]; info: Info }[] {
  // The title is cut off first, because a stray quote in it would swallow the table.
  const body = text.replace(new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\n|\\r|$)){${line}}`), '');
  try {
    return parse(body, {
      delimiter,
      record_delimiter: LINE_BREAKS,
      info: true,
      trim: true,
      comment: '#',
      comment_no_infix: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
    }) as unknown as { record: string[]; info: Info }[];
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const problem = error.message.split(':', 1)[0] ?? error.code;
    throw malformed(path, Number(error.lines) + line, `this is not valid CSV (${problem}). Check its quotes.`);
  }
}
