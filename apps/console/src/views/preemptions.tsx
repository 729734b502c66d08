// The tasks that were stopped to make room, and what came of it.
import type { JobView, PreemptionView } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { usePages } from '../data/pages.js';
import type { Route } from '../data/route.js';
import { Badge, Heading, HostLink, JobLink, PoolLink, Time } from '../ui/parts.js';
import { NameFilter } from '../ui/search.js';
import { PagedTable, type Column } from '../ui/table.js';
import { PoolFilter } from './pools/pool-filter.js';

const REASONS: Record<PreemptionView['reason'], string> = {
  priority: 'higher priority',
  reclaim: "its pool's reservation",
};

const COLUMNS: readonly Column<PreemptionView>[] = [
  ['Room for', ({ job }) => <JobLink name={job} />, 'prose'],
  ['Instance', ({ instance }) => instance, 'number'],
  ['Pool', ({ pool }) => <PoolLink name={pool} />],
  ['Host', ({ hostname }) => <HostLink hostname={hostname} />],
  ['Reason', ({ reason }) => REASONS[reason]],
  ['Victims', ({ victims }) => <Victims of={victims} />, 'prose'],
  ['Outcome', ({ outcome = 'waiting' }) => <Badge state={outcome} />],
  ['When', ({ at }) => <Time at={at} />, 'number'],
];

export function Preemptions({ query: { job, pool } }: { query: Route['query'] }): VNode {
  return (
    <>
      <Heading title="Preemptions" />
      <div class="filters">
        <PoolFilter value={pool} />
        <NameFilter label="Job" name="job" value={job} />
      </div>
      <List job={job} pool={pool} />
    </>
  );
}

export function JobPreemptions({ job }: { job: JobView }): VNode {
  return <List job={job.name} pool={undefined} />;
}

function List(filter: { job: string | undefined; pool: string | undefined }): VNode {
  const pages = usePages('listPreemptions', { query: filter });
  const whenEmpty = (filter.job ?? filter.pool) ? 'No such preemption is on record.' : 'No preemption is on record.';
  return (
    <PagedTable label="Preemptions" pages={pages} keyOf={({ id }) => id} whenEmpty={whenEmpty} columns={COLUMNS} />
  );
}

function Victims({ of: victims }: { of: PreemptionView['victims'] }): VNode {
  const jobs = [...new Set(victims.map(({ job }) => job))];
  return (
    <ul class="notes">
      {jobs.map((job) => {
        const taskIds = victims.filter((victim) => victim.job === job).map(({ taskId }) => taskId);
        return (
          <li key={job} title={taskIds.join(', ')}>
            {counted(taskIds.length, 'task')} of <JobLink name={job} />
          </li>
        );
      })}
    </ul>
  );
}
