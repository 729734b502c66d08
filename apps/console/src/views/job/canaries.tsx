// An update's canaries, and the button that promotes them.
import { timeUntil, type JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { Action } from '../../ui/action.js';
import { number } from '../../ui/format.js';
import { Card, Facts, Meter } from '../../ui/parts.js';
import { asSeen } from './plans.js';

const MAX_LISTED_RANGES = 10;

export function Canaries({ job: { canary, version } }: { job: JobView }): VNode | null {
  if (!canary) return null;
  const { instances, available, count, promotable, autoPromoteAt } = canary;
  const listed = instances.slice(0, MAX_LISTED_RANGES).map((range) => [...new Set(range)].join('–'));
  const byHand = promotable ? 'is up to you' : 'needs all canaries to be available';
  return (
    <Card title="Canaries">
      <Meter used={available} capacity={count} format={number} what="available" />
      <Facts
        of={{
          'Instance numbers': listed.join(', ') + (instances.length > listed.length ? ', …' : ''),
          Version: version,
          Promotion: autoPromoteAt === undefined ? byHand : `by itself in ${timeUntil(autoPromoteAt)}`,
        }}
      />
    </Card>
  );
}

export function Promote({ job }: { job: JobView }): VNode {
  return (
    <Action
      label="Promote"
      question={`Promote version ${job.version} of ${job.name}?`}
      perform={(_fields, key) => api.call('promoteJob', asSeen(job, key))}
    >
      <p>The other instances move to this version too, within the limits of the update.</p>
    </Action>
  );
}
