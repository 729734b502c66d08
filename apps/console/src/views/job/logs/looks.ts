// Turns a terminal's codes for colour and emphasis into CSS. The values are made from numbers, never from the task's text.

export type Look = Readonly<
  Partial<Record<'color' | 'background' | 'fontWeight' | 'opacity' | 'fontStyle' | 'textDecoration', string>>
>;

export const PLAIN: Look = {};

const CHANGES = new Map<number, Look>([
  [1, { fontWeight: 'bold' }],
  [2, { opacity: '0.7' }],
  [3, { fontStyle: 'italic' }],
  [4, { textDecoration: 'underline' }],
  [22, { fontWeight: '', opacity: '' }],
  [23, { fontStyle: '' }],
  [24, { textDecoration: '' }],
  [39, { color: '' }],
  [49, { background: '' }],
  ...Array.from({ length: 16 }).flatMap((_, index): [number, Look][] => {
    const code = index < 8 ? 30 + index : 82 + index;
    return [
      [code, { color: indexedColour(index) }],
      [code + 10, { background: muted(indexedColour(index)) }],
    ];
  }),
]);

/** The codes that are followed by a colour. */
const [TEXT, BACKGROUND, UNDERLINE] = [38, 48, 58];

/** `parameters` are those of a sequence such as `ESC [ 1;31 m`. */
export function changedLook(before: Look, parameters: string): Look {
  let look = before;
  const rest = parameters.split(';');
  for (let parameter = rest.shift(); parameter !== undefined; parameter = rest.shift()) {
    const [code = 0, ...own] = parameter.split(':').map(Number);
    if (code === TEXT || code === BACKGROUND || code === UNDERLINE) {
      const colour = extendedColour(own.length > 0 ? own : rest.splice(0, rest[0] === '5' ? 2 : 4).map(Number));
      if (code === TEXT) look = { ...look, color: colour };
      if (code === BACKGROUND) look = { ...look, background: muted(colour) };
    } else look = code === 0 ? PLAIN : { ...look, ...CHANGES.get(code) };
  }
  return Object.values(look).some(Boolean) ? look : PLAIN;
}

/** Either 5 and an index, or 2 and the shares of red, green and blue. */
function extendedColour([kind, ...values]: readonly number[]): string {
  return kind === 5 ? indexedColour(values[0] ?? 0) : `rgb(${values.slice(-3).join(' ')})`;
}

/** Eight colours and their bright forms, which are drawn alike, then a cube of 6×6×6, then 24 greys. */
function indexedColour(index: number): string {
  if (index < 16) return `var(--terminal-${index % 8})`;
  const levels =
    index < 232
      ? [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + 40 * level)
      : Array<number>(3).fill(8 + 10 * (index - 232));
  return `rgb(${levels.join(' ')})`;
}

/** So that light text can be read on it. */
function muted(colour: string): string {
  return `color-mix(in srgb, ${colour} 35%, transparent)`;
}
