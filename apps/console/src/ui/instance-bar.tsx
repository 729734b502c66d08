import { firingTimeText, sharesOf, type JobSummary } from '@paceline/api';
import type { VNode } from 'preact';
import { number, percent } from './format.js';
import type { Tone } from './parts.js';

/** In the order in which they are drawn. */
const TONES = {
  succeeded: 'good',
  ready: 'good',
  running: 'busy',
  'not ready': 'warn',
  starting: 'busy',
  stopping: 'warn',
  unreachable: 'bad',
  failed: 'bad',
  'backing off': 'bad',
  pending: 'quiet',
} satisfies Record<ReturnType<typeof sharesOf>[number][0], Tone>;

/** A job's instances by state. It is drawn from counts, so a million cost no more than one. */
export function InstanceBar({ job, hasLegend = false }: { job: JobSummary; hasLegend?: boolean }): VNode {
  if (job.status === 'scheduled')
    return (
      <span class="faint">{job.nextFiringAt ? `next ${firingTimeText(job.nextFiringAt)}` : 'no time is due'}</span>
    );
  const shares = sharesOf(job);
  const [[goal, reached]] = shares;
  const present = Object.entries(TONES).flatMap(([name, tone]) =>
    shares.filter(([state, count]) => state === name && count > 0).map(([, count]) => ({ name, count, tone })),
  );
  return (
    <div class={hasLegend ? 'meter large' : 'meter'}>
      <b>{number(reached)}</b>{' '}
      <span class="faint">
        of {number(job.instances)} {goal}
      </span>
      <div class="bar">
        {present.map(({ name, count, tone }) => (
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
          {present.map(({ name, count, tone }) => (
            <li key={name} class={tone}>
              <b>{number(count)}</b> {name}
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
