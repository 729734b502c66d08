// Values over time, for the console and the benchmark's reports. Each styles the classes in its own way.

/** Makes an element that holds text or other elements, as Preact's `h` does. */
export type MakeElement<Element> = (
  tag: string,
  attributes: Record<string, string>,
  content: string | Element[],
) => Element;

export interface PlotLine {
  readonly className: string;
  /** From left to right. `x` is a share of the width, from 0 to 1. */
  readonly points: readonly { readonly x: number; readonly value: number }[];
}

export interface PlotOptions {
  readonly title: string;
  readonly lines: readonly PlotLine[];
  /** They are spread evenly from the left edge to the right. */
  readonly times: readonly string[];
  readonly format: (value: number) => string;
  /** How many bands the grid has. */
  readonly bands: 2 | 4;
  /** The value at the top edge. By default it is a round one above all points. */
  readonly top?: number | undefined;
}

/** The lines are drawn in a box of 100 by 100 that is stretched to fit, and the labels stand around it. */
export function plot<Element>(make: MakeElement<Element>, options: PlotOptions): Element {
  const { title, lines, times, format, bands, top = roundTop(lines) } = options;
  const levels = Array.from({ length: bands + 1 }, (_, index) => index / bands);
  const labels = (className: string, texts: readonly string[]): Element =>
    make(
      'div',
      { class: className, 'aria-hidden': 'true' },
      texts.map((text) => make('span', {}, text)),
    );
  const shapes = lines.flatMap(({ className, points }) => {
    const [first, last] = [points[0], points.at(-1)];
    if (!first || !last) return [];
    // The first point twice, so that a single one shows as a dot.
    const line = [first, ...points].map(({ x, value }) => pointAt(x, value / top)).join(' ');
    const area = make('polygon', { points: `${pointAt(first.x, 0)} ${line} ${pointAt(last.x, 0)}` }, []);
    return [make('g', { class: className }, [area, make('polyline', { points: line }, [])])];
  });
  const box = { viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': `${title} over time` };
  const grid = make('path', { d: levels.map((level) => `M${pointAt(0, level)}H100`).join('') }, []);
  const values = levels.map((level) => format(top * (1 - level)));
  return make('div', { class: 'plot' }, [
    labels('values', values),
    make('svg', box, [grid, ...shapes]),
    labels('times', times),
  ]);
}

function pointAt(shareOfWidth: number, shareOfHeight: number): string {
  return `${(100 * shareOfWidth).toFixed(2)},${(100 - 100 * shareOfHeight).toFixed(2)}`;
}

/** A round number that no point is above, and whose half is round too. */
function roundTop(lines: readonly PlotLine[]): number {
  const highest = lines.flatMap(({ points }) => points).reduce((most, { value }) => Math.max(most, value), 1);
  const magnitude = 10 ** Math.floor(Math.log10(highest));
  return magnitude * ([2, 4, 6, 8].find((step) => step * magnitude >= highest) ?? 10);
}
