import { formatNumber } from './numbers.js';
import type { Series, TimePoint } from './result.js';

export type PlottedField = Exclude<keyof TimePoint, 'seconds'>;

const WIDTH = 840;
const HEIGHT = 280;
const MARGIN = { left: 64, right: 24, top: 12, bottom: 40 };
/** Told apart with any common kind of colour blindness. */
const COLOURS = ['#0072b2', '#d55e00', '#009e73'];

export function colourOf(seriesIndex: number): string {
  return COLOURS[seriesIndex % COLOURS.length] ?? 'currentColor';
}

/** An SVG with a line for each round. Undefined when no round has that field. */
export function plot(series: readonly Series[], field: PlottedField, label: string): string | undefined {
  const lines = series.flatMap(({ rounds }, index) =>
    rounds.map(({ timeline }) => ({
      colour: colourOf(index),
      points: timeline.flatMap(({ seconds, [field]: value }) => (value === undefined ? [] : [{ seconds, value }])),
    })),
  );
  const all = lines.flatMap(({ points }) => points);
  if (all.length === 0) return undefined;

  const xTicks = ticksUpTo(all.reduce((max, { seconds }) => Math.max(max, seconds), 0));
  const yTicks = ticksUpTo(all.reduce((max, { value }) => Math.max(max, value), 0));
  const x = scale(xTicks, MARGIN.left, WIDTH - MARGIN.right);
  const y = scale(yTicks, HEIGHT - MARGIN.bottom, MARGIN.top);
  return [
    `<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${label}, over time">`,
    ...yTicks.map(
      (tick) =>
        `<line x1="${MARGIN.left}" x2="${WIDTH - MARGIN.right}" y1="${y(tick)}" y2="${y(tick)}"/>` +
        `<text x="${MARGIN.left - 8}" y="${y(tick) + 4}" text-anchor="end">${formatNumber(tick)}</text>`,
    ),
    ...xTicks.map(
      (tick) => `<text x="${x(tick)}" y="${HEIGHT - 20}" text-anchor="middle">${formatNumber(tick)} s</text>`,
    ),
    ...lines.map(({ colour, points }) => {
      const path = points.map(({ seconds, value }) => `${x(seconds)},${y(value)}`);
      // The first point twice, so that a single one shows as a dot.
      return `<polyline stroke="${colour}" points="${[...path.slice(0, 1), ...path].join(' ')}"/>`;
    }),
    '</svg>',
  ].join('\n');
}

/** Round numbers from 0 to at least `max`. */
function ticksUpTo(max: number): number[] {
  if (max <= 0) return [0, 1];
  const power = 10 ** Math.floor(Math.log10(max / 5));
  const step = ([1, 2, 5].find((factor) => factor * power * 6 >= max) ?? 10) * power;
  return Array.from({ length: Math.ceil(max / step) + 1 }, (_, index) => index * step);
}

function scale(ticks: readonly number[], from: number, to: number): (value: number) => number {
  const max = ticks.at(-1) ?? 1;
  return (value) => Math.round((from + ((to - from) * value) / max) * 10) / 10;
}
