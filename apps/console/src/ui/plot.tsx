import { plot } from '@paceline/text/plot';
import { h, type VNode } from 'preact';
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

export function Plot({ title, samples, series, isPercent = false }: PlotProps): VNode {
  const latest = samples.at(-1);
  const text = (value: number): string => (isPercent ? `${Math.round(value)}%` : compact(Math.round(value * 10) / 10));
  const spanMs = Math.max(MIN_SPAN_MS, (latest?.atMs ?? 0) - (samples[0]?.atMs ?? 0));
  const xOf = ({ atMs }: Sample): number => 1 - ((latest?.atMs ?? 0) - atMs) / spanMs;

  const legend = series.map(({ name, tone, valueOf }) => (
    <li key={name} class={tone}>
      <b>{latest ? text(valueOf(latest)) : '–'}</b> {name}
    </li>
  ));
  const lines = series.flatMap(({ tone, valueOf }) =>
    unbrokenRuns(samples).map((run) => ({
      className: tone,
      points: run.map((sample) => ({ x: xOf(sample), value: valueOf(sample) })),
    })),
  );
  const times = [`${Math.round(spanMs / 10_000) * 10} s ago`, 'now'];

  return (
    <Card title={title} beside={<ul class="legend">{legend}</ul>}>
      {plot<VNode>(h, { title, lines, times, format: text, bands: 2, top: isPercent ? 100 : undefined })}
    </Card>
  );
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
