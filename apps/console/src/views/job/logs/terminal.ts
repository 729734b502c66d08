// The lines that a terminal would show for some output. It has no screen, so a code that clears one erases no history.
import { EscapeParser, type Controls } from './escapes.js';
import { changedLook, PLAIN, type Look } from './looks.js';

export interface Span {
  readonly text: string;
  readonly look: Look;
}

/** A line that changes becomes a new object. */
export interface Line {
  readonly spans: readonly Span[];
  /** It was too long, and goes on in the next. */
  readonly isWrapped: boolean;
}

const COLUMNS = 4096;
/** How far the cursor can move up, or past the end of a line. */
const REACH = 200;

const EMPTY: Line = { spans: [], isWrapped: false };

export class Terminal implements Controls {
  readonly lines = [EMPTY];
  readonly #parser = new EscapeParser(this);
  #look = PLAIN;
  #row = 0;
  #column = 0;
  /** The cursor's line, by column. */
  #characters: string[] = [];
  #looks: Look[] = [];

  write(text: string): void {
    this.#parser.write(text);
    this.#keepLine();
  }

  /** Forgets the first lines, but not the cursor's. Returns how many went. */
  forget(count: number): number {
    const { length } = this.lines.splice(0, Math.min(count, this.#row));
    this.#row -= length;
    return length;
  }

  print(character: string): void {
    if (this.#column >= COLUMNS) this.#feedLine(true);
    while (this.#characters.length < this.#column) {
      this.#characters.push(' ');
      this.#looks.push(PLAIN);
    }
    this.#characters[this.#column] = character;
    this.#looks[this.#column++] = this.#look;
  }

  control(character: string): void {
    if (character === '\n') this.#feedLine(false);
    else if (character === '\r') this.#column = 0;
    else if (character === '\b') this.#moveToColumn(this.#column - 1);
    else if (character === '\t') this.print(character);
  }

  command(command: string, parameters: string): void {
    const mode = Number.parseInt(parameters) || 0;
    const count = Math.max(1, mode);
    if (command === 'm') this.#look = changedLook(this.#look, parameters);
    else if (command === 'A' || command === 'F') this.#moveToRow(this.#row - count);
    else if (command === 'B' || command === 'E') this.#moveToRow(this.#row + count);
    else if (command === 'C') this.#moveToColumn(this.#column + count);
    else if (command === 'D') this.#moveToColumn(this.#column - count);
    else if (command === 'G') this.#moveToColumn(count - 1);
    else if (command === 'K') this.#erase(mode === 0 ? this.#column : 0, mode === 1 ? this.#column + 1 : Infinity);
    else if (command === 'X') this.#erase(this.#column, this.#column + count);
    else if (command === 'J' && mode === 0) {
      this.#erase(this.#column, Infinity);
      this.lines.length = this.#row + 1;
    }
    if (command === 'E' || command === 'F') this.#column = 0;
  }

  #erase(from: number, to: number): void {
    if (to < this.#characters.length) {
      this.#characters.fill(' ', from, to);
      this.#looks.fill(PLAIN, from, to);
    } else {
      this.#characters.splice(from);
      this.#looks.splice(from);
    }
  }

  #feedLine(isWrapped: boolean): void {
    if (this.#row === this.lines.length - 1) this.lines.push(EMPTY);
    this.#moveToRow(this.#row + 1, isWrapped);
    this.#column = 0;
  }

  #moveToColumn(column: number): void {
    this.#column = Math.max(0, Math.min(column, Math.max(REACH, this.#characters.length)));
  }

  #moveToRow(row: number, isWrapped?: boolean): void {
    this.#keepLine(isWrapped);
    this.#row = Math.max(0, this.lines.length - REACH, Math.min(row, this.lines.length - 1));
    [this.#characters, this.#looks] = [[], []];
    for (const { text, look } of this.lines[this.#row]?.spans ?? []) {
      for (const character of text) {
        this.#characters.push(character);
        this.#looks.push(look);
      }
    }
  }

  #keepLine(isWrapped = this.lines[this.#row]?.isWrapped ?? false): void {
    const spans: Span[] = [];
    let start = 0;
    this.#looks.forEach((look, column) => {
      if (look === this.#looks[column + 1]) return;
      spans.push({ text: this.#characters.slice(start, column + 1).join(''), look });
      start = column + 1;
    });
    this.lines[this.#row] = { spans, isWrapped };
  }
}
