// A template's page: its schedule, its firings and its children.
import {
  firingOutcomeText,
  firingTimeText,
  firingTotalsText,
  scheduleText,
  type JobView,
  type ScheduleView,
} from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { usePages } from '../../data/pages.js';
import { Action } from '../../ui/action.js';
import { Badge, Card, Facts, JobLink } from '../../ui/parts.js';
import { Table, type Column } from '../../ui/table.js';
import { JobTable } from '../jobs.js';
import { asSeen } from './plans.js';

const COLUMNS: readonly Column<ScheduleView['past'][number]>[] = [
  ['Time', ({ at }) => firingTimeText(at)],
  ['Outcome', firingOutcomeText],
  ['Child', ({ child, status }) => (child && status ? <JobLink name={child} /> : child), 'prose'],
  ['Result', ({ status, reason }) => (status ? <Badge state={status} /> : reason), 'prose'],
];

export function ScheduleCard({ job, schedule }: { job: JobView; schedule: ScheduleView }): VNode {
  const next = schedule.next.map((at) => <div key={at}>{firingTimeText(at)}</div>);
  return (
    <Card title="Schedule">
      <Facts
        of={{
          Fires: scheduleText(job),
          Overlap: schedule.overlap,
          Instances: `${job.instances} in each child`,
          Firings: firingTotalsText(schedule),
          Waiting: schedule.waiting?.child,
          Next: next.length > 0 ? <>{next}</> : undefined,
        }}
      />
    </Card>
  );
}

export function Firings({ job }: { job: JobView }): VNode {
  const past = job.schedule?.past ?? [];
  if (past.length === 0) return <p class="panel empty">It has not fired yet.</p>;
  return (
    <div class="panel">
      <Table label="Past firings" rows={past} columns={COLUMNS} keyOf={(firing) => past.indexOf(firing)} />
    </div>
  );
}

export function Children({ job }: { job: JobView }): VNode {
  return <JobTable pages={usePages('listJobs', { query: { parent: job.name } })} whenFiltered="It has no children." />;
}

export function Trigger({ job }: { job: JobView }): VNode {
  return (
    <Action
      label="Trigger"
      question={`Fire ${job.name} now?`}
      obstacle={job.status === 'scheduled' && job.instances > 0 ? undefined : 'It is stopped, or has no instances.'}
      perform={(_fields, key) => api.call('triggerJob', asSeen(job, key))}
    >
      <p>This creates a batch job with {counted(job.instances, 'instance')}. The scheduled times stay as they are.</p>
    </Action>
  );
}
