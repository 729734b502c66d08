// The jobs that a job comes after, and how each stands while it waits for them.
import type { JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { href } from '../../data/route.js';
import { Badge, Card, Facts, Time } from '../../ui/parts.js';

const TITLES = { start: 'Waits for', update: 'The update waits for', firing: 'The next firing waits for' };

export function Parents({ awaiting }: { awaiting: NonNullable<JobView['awaiting']> }): VNode {
  const { what, since, parents } = awaiting;
  return (
    <Card title={TITLES[what]}>
      {parents.map(({ job, on, state }) => (
        <p key={job}>
          {state === 'unknown' || state === 'deleted' ? job : <a href={href(['jobs', job])}>{job}</a>}
          {on === 'end' && ', however it ends'} <Badge state={state} />
        </p>
      ))}
      <Facts of={{ Began: <Time at={since} /> }} />
    </Card>
  );
}
