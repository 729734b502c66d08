// Finds a value in a text, in the forms in which Mesos and executors quote one.

const MARK = '[secret]';
/** A longer form is searched for in pieces of this length, so that it is found though a message cuts it short. */
const PIECE_LENGTH = 12;
/** A shorter line of a value, or a shorter run of base64, would match by chance. */
const LEAST_PART_LENGTH = 4;

/** The characters that depend on these bytes alone, for each place that they can have in a group of three. */
function base64FormsOf(bytes: Buffer): string[] {
  return [0, 1, 2].map((offset) => {
    const text = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
    return text.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
  });
}

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

export function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const inJson = [escaped(value), escaped(value).replaceAll('/', '\\/')];
  const base64 = [bytes.toString('base64'), ...base64FormsOf(bytes)];
  const parts = [
    ...value.split('\n').map((line) => line.trim()),
    ...base64.flatMap((text) => [text, text.replaceAll('/', '\\/'), text.replaceAll('/', '_').replaceAll('+', '-')]),
  ];
  const whole = [value, ...inJson, ...inJson.map(escaped), value.replaceAll("'", "'\\''"), encodeURIComponent(value)];
  return [...new Set([...whole, ...parts.filter(({ length }) => length >= LEAST_PART_LENGTH)])];
}

export function redact(text: string, forms: readonly string[]): string {
  const isHidden = new Uint8Array(text.length);
  for (const form of forms) {
    const length = Math.min(form.length, PIECE_LENGTH);
    for (let next = 0; next < form.length; next += length) {
      const start = Math.min(next, form.length - length);
      const piece = form.slice(start, start + length);
      for (let at = text.indexOf(piece); at >= 0; at = text.indexOf(piece, at + 1)) {
        // What continues the piece on either side goes too. A whole further piece is found by itself.
        let [before, after] = [0, length];
        while (before < Math.min(start, length) && text[at - before - 1] === form[start - before - 1]) before++;
        while (after < Math.min(form.length - start, 2 * length) && text[at + after] === form[start + after]) after++;
        isHidden.fill(1, at - before, at + after);
      }
    }
  }
  if (!isHidden.includes(1)) return text;
  return Array.from(isHidden, (hidden, at) => (hidden ? (isHidden[at - 1] ? '' : MARK) : text.charAt(at))).join('');
}
