// Tells a terminal's text from its controls. It takes one character at a time, so a sequence may be split anywhere.

export interface Controls {
  print(character: string): void;
  /** A control character, such as a carriage return. */
  control(character: string): void;
  /** A sequence such as `ESC [ 2 K`, whose parameters are "2" and whose command is "K". */
  command(command: string, parameters: string): void;
}

const ESCAPE = '\u001b';
const BELL = '\u0007';
/** After an escape, these begin a string that is not shown, such as a window's title or a link's address. */
const STRING_STARTS = ']PX^_';
const MAX_PARAMETER_LENGTH = 128;

export class EscapeParser {
  readonly #controls: Controls;
  #state: 'text' | 'escape' | 'intermediate' | 'parameters' | 'string' = 'text';
  #parameters = '';

  constructor(controls: Controls) {
    this.#controls = controls;
  }

  write(text: string): void {
    for (const character of text) {
      if (character === ESCAPE) this.#state = 'escape';
      else if (this.#state === 'text' || !this.#takeInSequence(character)) {
        this.#state = 'text';
        if (isControl(character)) this.#controls.control(character);
        else this.#controls.print(character);
      }
    }
  }

  /** False if the character can be no part of the sequence, which then ends. */
  #takeInSequence(character: string): boolean {
    // A string also ends with its line, or a stray escape in binary output would hide all that follows.
    if (this.#state === 'string') return character !== BELL && character !== '\n';
    if (character < ' ' || character > '~') return false;

    if (this.#state === 'parameters') this.#takeParameter(character);
    else if (this.#state === 'escape' && character === '[') [this.#state, this.#parameters] = ['parameters', ''];
    else if (this.#state === 'escape' && STRING_STARTS.includes(character)) this.#state = 'string';
    else this.#state = character < '0' ? 'intermediate' : 'text';
    return true;
  }

  #takeParameter(character: string): void {
    if (character >= '@') {
      this.#state = 'text';
      // Any other character makes it a private sequence, such as the one that hides the cursor.
      if (/^[\d;:]*$/.test(this.#parameters)) this.#controls.command(character, this.#parameters);
    } else if (this.#parameters.length < MAX_PARAMETER_LENGTH) this.#parameters += character;
  }
}

function isControl(character: string): boolean {
  const code = character.charCodeAt(0);
  return code < 0x20 || (code >= 0x7f && code < 0xa0);
}
