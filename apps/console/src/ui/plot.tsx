import { ago } from '@paceline/api';
import { timeText } from '@paceline/text';
import { plot } from '@paceline/text/plot';
import { h, type VNode } from 'preact';
import { GAP_MS, type Sample } from '../data/samples.js';
import { compact, rough } from './format.js';
import { Card, type Tone } from './parts.js';

export interface Series {
  readonly name: string;
  readonly tone: Tone;
  /** Undefined where it is not known. */
  readonly valueOf: (sample: Sample) => number | undefined;
}

interface PlotProps {
  readonly title: string;
  readonly samples: readonly Sample[];
  readonly series: readonly Series[];
  readonly isStale: boolean;
  readonly isPercent?: boolean;
}

interface Point {
  readonly atMs: number;
  readonly value: number;
}

const MIN_SPAN_MS = 10_000;

export function Plot({ title, samples, series, isStale, isPercent = false }: PlotProps): VNode {
  const latest = samples.at(-1);
  const unit = isPercent ? '%' : '';
  const endMs = latest?.atMs ?? Date.now();
  const spanMs = Math.max(MIN_SPAN_MS, endMs - (samples[0]?.atMs ?? endMs));

  const legend = series.map(({ name, tone, valueOf }) => {
    const value = latest && !isStale ? valueOf(latest) : undefined;
    return (
      <li key={name} class={tone}>
        <b>{value === undefined ? '–' : rough(value) + unit}</b> {name}
      </li>
    );
  });
  const lines = series.flatMap(({ tone, valueOf }) =>
    unbrokenRuns(samples, valueOf).map((run) => ({
      className: tone,
      points: run.map(({ atMs, value }) => ({ x: 1 - (endMs - atMs) / spanMs, value })),
    })),
  );
  const times = [ago(timeText(endMs - spanMs)), isStale ? ago(timeText(endMs)) : 'now'];
  const format = (value: number): string => compact(value) + unit;

  return (
    <Card title={title} beside={<ul class="legend">{legend}</ul>}>
      {plot<VNode>(h, { title, lines, times, format, bands: 2, top: isPercent ? 100 : undefined })}
    </Card>
  );
}

function unbrokenRuns(samples: readonly Sample[], valueOf: Series['valueOf']): Point[][] {
  const runs: Point[][] = [];
  let lastAtMs = -Infinity;
  for (const sample of samples) {
    const value = valueOf(sample);
    if (value === undefined) continue;
    if (sample.atMs - lastAtMs > GAP_MS) runs.push([]);
    runs.at(-1)?.push({ atMs: sample.atMs, value });
    lastAtMs = sample.atMs;
  }
  return runs;
}
