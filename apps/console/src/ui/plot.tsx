import type { VNode } from 'preact';
import { GAP_MS, type Sample } from '../data/samples.js';
import { compact } from './format.js';
import { Card, type Tone } from './parts.js';

export interface Series {
  readonly name: string;
  readonly tone: Tone;
  readonly valueOf: (sample: Sample) => number;
}

interface PlotProps {
  readonly title: string;
  readonly samples: readonly Sample[];
  readonly series: readonly Series[];
  readonly isPercent?: boolean;
}

const MIN_SPAN_MS = 10_000;

/** The samples so far, drawn in a box of 100 by 100 that is stretched to fit. */
export function Plot({ title, samples, series, isPercent = false }: PlotProps): VNode {
  const latest = samples.at(-1);
  const top = isPercent ? 100 : roundTop(Math.max(...series.flatMap(({ valueOf }) => samples.map(valueOf))));
  const text = (value: number): string => (isPercent ? `${Math.round(value)}%` : compact(Math.round(value * 10) / 10));
  const spanMs = Math.max(MIN_SPAN_MS, (latest?.atMs ?? 0) - (samples[0]?.atMs ?? 0));
  const xOf = ({ atMs }: Sample): number => 100 - (100 * ((latest?.atMs ?? 0) - atMs)) / spanMs;

  const legend = series.map(({ name, tone, valueOf }) => (
    <li key={name} class={tone}>
      <b>{latest ? text(valueOf(latest)) : '–'}</b> {name}
    </li>
  ));
  const shapes = series.flatMap(({ name, tone, valueOf }) =>
    unbrokenRuns(samples).map((run, index) => {
      const line = run.map((sample) => `${xOf(sample)},${100 - (100 * valueOf(sample)) / top}`).join(' ');
      const [left, right] = [Math.min(...run.map(xOf)), Math.max(...run.map(xOf))];
      return (
        <g key={`${name} ${index}`} class={tone}>
          <polygon points={`${left},100 ${line} ${right},100`} />
          <polyline points={line} />
        </g>
      );
    }),
  );

  return (
    <Card title={title} beside={<ul class="legend">{legend}</ul>}>
      <div class="plot">
        <div class="values" aria-hidden="true">
          <span>{text(top)}</span>
          <span>{text(top / 2)}</span>
          <span>0</span>
        </div>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`${title} over time`}>
          <path d="M0 0H100M0 50H100M0 100H100" />
          {shapes}
        </svg>
        <div class="times" aria-hidden="true">
          <span>{Math.round(spanMs / 10_000) * 10} s ago</span>
          <span>now</span>
        </div>
      </div>
    </Card>
  );
}

/** A round number that is at least `highest`, and whose half is round too. */
function roundTop(highest: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  return magnitude * ([2, 4, 6, 8].find((step) => step * magnitude >= highest) ?? 10);
}

function unbrokenRuns(samples: readonly Sample[]): Sample[][] {
  const runs: Sample[][] = [];
  let lastAtMs = -Infinity;
  for (const sample of samples) {
    if (sample.atMs - lastAtMs > GAP_MS) runs.push([]);
    runs.at(-1)?.push(sample);
    lastAtMs = sample.atMs;
  }
  return runs;
}
