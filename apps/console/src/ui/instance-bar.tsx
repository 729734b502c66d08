import type { VNode } from 'preact';
import type { JobSummary } from '../data/api.js';
import { number, percent } from './format.js';
import type { Tone } from './parts.js';

type Share = readonly [name: string, count: number, tone: Tone];

/** The first is the job's goal. */
function sharesOf({ kind, counts }: JobSummary): [Share, ...Share[]] {
  const isBatch = kind === 'batch';
  return [
    isBatch ? ['succeeded', counts.succeeded, 'good'] : ['ready', counts.ready, 'good'],
    isBatch ? ['running', counts.running, 'busy'] : ['not ready', counts.running - counts.ready, 'warn'],
    ['starting', counts.starting, 'busy'],
    ['stopping', counts.stopping, 'warn'],
    ['unreachable', counts.unreachable, 'bad'],
    ['failed', counts.failed, 'bad'],
    ['pending', counts.pending, 'quiet'],
  ];
}

/** A job's instances by state. It is drawn from counts, so a million cost no more than one. */
export function InstanceBar({ job, hasLegend = false }: { job: JobSummary; hasLegend?: boolean }): VNode {
  const shares = sharesOf(job);
  const [[goal, reached]] = shares;
  const present = shares.filter(([, count]) => count > 0);
  return (
    <div class={hasLegend ? 'meter large' : 'meter'}>
      <b>{number(reached)}</b>{' '}
      <span class="faint">
        of {number(job.instances)} {goal}
      </span>
      <div class="bar">
        {present.map(([name, count, tone]) => (
          <span
            key={name}
            class={tone}
            title={`${number(count)} ${name}`}
            style={{ width: `${percent(count, job.instances)}%` }}
          />
        ))}
      </div>
      {hasLegend && (
        <ul class="legend">
          {present.map(([name, count, tone]) => (
            <li key={name} class={tone}>
              <b>{number(count)}</b> {name}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
