/** A trace that cannot be read or written. The message gives the place, the cause and the remedy. */
export class TraceError extends Error {
  override readonly name = 'TraceError';
  readonly code: 'unreadable' | 'unwritable' | 'exists' | 'unknown-format' | 'newer-version' | 'malformed';

  constructor(code: TraceError['code'], message: string) {
    super(message);
    this.code = code;
  }
}

export function malformed(path: string, line: number, problem: string): TraceError {
  return new TraceError('malformed', `${path}, line ${line}: ${problem}`);
}

/** A piece of a file, made safe and short enough to show in a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}
