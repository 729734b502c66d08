import type { JobSummary } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages, type Pages } from '../data/pages.js';
import { href } from '../data/route.js';
import { InstanceBar } from '../ui/instance-bar.js';
import { Heading, JobState, Time } from '../ui/parts.js';
import { Search } from '../ui/search.js';
import { PagedTable } from '../ui/table.js';

export function Jobs({ search }: { search: string | undefined }): VNode {
  const pages = usePages('listJobs', { query: { search: search?.trim() } });
  return (
    <>
      <Heading title="Jobs">
        <Search label="Search jobs" value={search} />
      </Heading>
      <JobTable pages={pages} isFiltered={Boolean(search)} />
    </>
  );
}

export function JobTable({ pages, isFiltered = false }: { pages: Pages<JobSummary>; isFiltered?: boolean }): VNode {
  const hint = (
    <>
      No jobs yet. Submit one with <code>paceline run FILE</code>.
    </>
  );
  return (
    <PagedTable
      label="Jobs"
      pages={pages}
      keyOf={(job) => job.name}
      whenEmpty={isFiltered ? 'No job has that in its name.' : hint}
      columns={[
        ['Job', (job) => <a href={href(['jobs', job.name])}>{job.name}</a>, 'prose'],
        ['Kind', (job) => job.kind],
        ['Status', (job) => <JobState job={job} />],
        ['Instances', (job) => <InstanceBar job={job} />],
        ['Restarts', (job) => job.restarts, 'number'],
        ['Version', (job) => job.version, 'number'],
        ['Updated', (job) => <Time at={job.updatedAt} />, 'number'],
      ]}
    />
  );
}
