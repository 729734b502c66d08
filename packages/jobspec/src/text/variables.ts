// Fills in `${{ NAME }}`. The file is parsed first, with each of those masked, so no value can change its structure.
import { visit, type Document, type Scalar } from 'yaml';
import { fileError, fileProblem, quoted, type JobProblem, type Position } from '../problems.js';
import { nearestWord } from '../words.js';

export interface VariableOptions {
  /** The values for `${{ NAME }}`. Without this option, `${{` is text like any other. */
  readonly variables?: ReadonlyMap<string, string>;
  /** Is told each name that the file uses, whether it has a value or not. */
  readonly onVariable?: (name: string) => void;
}

/** Stands for a value whose variable is at fault. That has been reported, so nothing more is said of the value. */
export const UNFILLED = Symbol('unfilled');

export const OPENING = '${{';
export const A_VARIABLE_NAME = 'ASCII letters, digits, "_", "-" and ".", and starts with a letter or "_"';

export function isVariableName(text: string): boolean {
  return /^[A-Za-z_][\w.-]*$/.test(text);
}

/** Dollars and two braces, with the rest if it could be a name. Each `$$` is one `$`, and a lone one starts a variable. */
const MARK = /(?<!\$)(\$+)(\{\{(?:([\w. \t-]*)\}\})?)/g;
/** Unicode keeps these two for a program's own use. YAML takes them as part of a word, wherever they stand. */
const [MASK_START, MASK_REST] = ['\uFDD0', '\uFDD1'];
export const MASKED = new RegExp(`${MASK_START}${MASK_REST}+`, 'g');

const IN_KEY = 'A variable can stand only in a value, and this is a key. Write the key out.';
const ESCAPE_IT = 'For the text itself, write $${{.';
/** Looking for a likely name costs a pass over all of them. */
const MAX_SUGGESTIONS = 100;

/** The result is as long as the text, so that lines and columns stay right. */
export function maskVariables(text: string): string {
  return text.replace(MARK, (mark) => MASK_START.padEnd(mark.length, MASK_REST));
}

export class VariableFiller {
  readonly #source: string;
  readonly #options: VariableOptions;
  readonly #positionAt: (offset: number) => Position;
  readonly #filledAnchors = new Set<string>();
  #problems: JobProblem[] = [];
  #charactersLeft: number;

  /** `source` is the text before it was masked. */
  constructor(
    source: string,
    options: VariableOptions & { readonly maxBytes: number },
    positionAt: (offset: number) => Position,
  ) {
    this.#source = source;
    this.#options = options;
    this.#positionAt = positionAt;
    this.#charactersLeft = options.maxBytes;
  }

  /** Replaces the masks in a document, and returns what was wrong with them. */
  fill(document: Document): JobProblem[] {
    this.#problems = [];
    visit(document, {
      Scalar: (place, scalar) => this.#fillScalar(scalar, place === 'key'),
      Alias: (place, { source, range }) => {
        // Reading on would make a key of the value, and messages repeat keys.
        if (place === 'key' && this.#filledAnchors.has(source))
          throw fileError(IN_KEY, this.#positionAt(range?.[0] ?? 0));
      },
    });
    return this.#problems;
  }

  #fillScalar(scalar: Scalar, isKey: boolean): void {
    if (typeof scalar.value !== 'string' || !scalar.value.includes(MASK_START)) return;
    const [first = 0, end] = scalar.range ?? [];
    // The first line of a block is no part of its text, and can hold a comment.
    const start = scalar.type?.startsWith('BLOCK') ? this.#source.indexOf('\n', first) : first;
    const before = this.#problems.length;
    const texts = [...this.#source.slice(start, end).matchAll(MARK)].map((mark) => {
      const [written, dollars = '', braces = '', name = ''] = mark;
      const kept = '$'.repeat(Math.floor(dollars.length / 2));
      if (dollars.length % 2 === 0) return kept + braces;
      if (scalar.anchor) this.#filledAnchors.add(scalar.anchor);
      if (!isKey) return kept + this.#valueOf(name.trim(), start + mark.index);
      this.#report(start + mark.index, IN_KEY);
      return written;
    });
    let next = 0;
    const isUnfilled = !isKey && this.#problems.length > before;
    scalar.value = isUnfilled ? UNFILLED : scalar.value.replace(MASKED, (masked) => texts[next++] ?? masked);
  }

  #valueOf(name: string, offset: number): string {
    if (!isVariableName(name)) {
      this.#report(offset, `Write a variable as \${{ NAME }}, where the name has ${A_VARIABLE_NAME}. ${ESCAPE_IT}`);
      return '';
    }
    this.#options.onVariable?.(name);
    const value = this.#options.variables?.get(name);
    if (value === undefined)
      this.#report(offset, `The variable ${quoted(name)} is not given. ${this.#remedyFor(name)}`);
    this.#charactersLeft -= value?.length ?? 0;
    if (this.#charactersLeft >= 0) return value ?? '';
    const sentence = 'The file holds too much, once its variables are filled in. Fetch large data with "uris".';
    throw fileError(sentence, this.#positionAt(offset));
  }

  #remedyFor(name: string): string {
    const given = this.#problems.length < MAX_SUGGESTIONS ? [...(this.#options.variables?.keys() ?? [])] : [];
    const meant = nearestWord(name, given);
    return meant === undefined ? `Give it with --var or --var-file. ${ESCAPE_IT}` : `Did you mean ${quoted(meant)}?`;
  }

  #report(offset: number, sentence: string): void {
    this.#problems.push(fileProblem(sentence, this.#positionAt(offset)));
  }
}
