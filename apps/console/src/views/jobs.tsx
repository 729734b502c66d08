import { JOB_CONDITIONS, type JobCondition, type JobSummary, type Status } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { usePages, type Pages } from '../data/pages.js';
import { href, setQuery, type Route } from '../data/route.js';
import { Choice } from '../ui/choice.js';
import { number, words } from '../ui/format.js';
import { InstanceBar } from '../ui/instance-bar.js';
import { Heading, JobLink, JobState, PoolLink, Time } from '../ui/parts.js';
import { useRights } from '../ui/rights.js';
import { PairsFilter, pairsOf, Search } from '../ui/search.js';
import { PagedTable, type Column } from '../ui/table.js';
import { PoolFilter } from './pools/pool-filter.js';

/** The most urgent first. */
export const TROUBLES = JOB_CONDITIONS.filter((condition) => condition !== 'well');

export const JOB_COLUMNS: readonly Column<JobSummary>[] = [
  ['Job', (job) => <JobLink name={job.name} />, 'prose'],
  ['Pool', (job) => <PoolLink name={job.pool} />, 'minor'],
  ['Kind', (job) => job.kind, 'minor'],
  ['Status', (job) => <JobState job={job} />],
  ['Instances', (job) => <InstanceBar job={job} />],
  ['Restarts', (job) => number(job.restarts), 'number minor'],
  ['Version', (job) => job.version, 'number minor'],
  ['Updated', (job) => <Time at={job.updatedAt} />, 'number minor'],
];

export function Jobs({ status, query }: { status: Status; query: Route['query'] }): VNode {
  const { search, condition, label, pool } = query;
  // The server refuses a condition that it does not know, and the list then says so.
  const conditions = condition === 'trouble' ? TROUBLES : (condition?.split(',') as JobCondition[] | undefined);
  const pages = usePages('listJobs', {
    query: { search: search?.trim(), condition: conditions, label: pairsOf(label), pool },
  });
  const choices = {
    '': 'Any condition',
    trouble: 'Any trouble',
    ...Object.fromEntries(JOB_CONDITIONS.map((each) => [each, words(each)])),
  };
  const whenFiltered = (condition ?? label ?? pool) ? 'No job passes these filters.' : 'No job has that in its name.';
  return (
    <>
      <Heading title="Jobs" beside={<span class="faint">{counted(status.jobs, 'job')}</span>}>
        {status.access !== 'read' && (
          <a class="button primary" href={href(['submit'])}>
            Submit job
          </a>
        )}
      </Heading>
      <div class="filters">
        <Choice label="Condition" of={choices} value={condition} onChange={(value) => setQuery({ condition: value })} />
        <PoolFilter value={pool} />
        <PairsFilter label="Label" name="label" value={label} />
        <Search label="Search jobs" value={search} />
      </div>
      <JobTable pages={pages} whenFiltered={status.jobs > 0 ? whenFiltered : undefined} />
    </>
  );
}

export function JobTable({
  pages,
  whenFiltered,
}: {
  pages: Pages<JobSummary>;
  whenFiltered: string | undefined;
}): VNode {
  const hint =
    useRights().access === 'read' ? (
      'No jobs yet.'
    ) : (
      <>
        No jobs yet. <a href={href(['submit'])}>Submit one here</a>, or with <code>paceline run FILE</code>.
      </>
    );
  return (
    <PagedTable
      label="Jobs"
      pages={pages}
      keyOf={(job) => job.name}
      whenEmpty={whenFiltered ?? hint}
      columns={JOB_COLUMNS}
    />
  );
}
