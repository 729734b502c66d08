import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { JobSummary } from '../data/api.js';
import { usePages, type Pages } from '../data/pages.js';
import { href, setQuery } from '../data/route.js';
import { Filter } from '../ui/filter.js';
import { InstanceBar } from '../ui/instance-bar.js';
import { Badge, Heading, Time } from '../ui/parts.js';
import { PagedTable } from '../ui/table.js';

export function Jobs({ search }: { search: string | undefined }): VNode {
  const pages = usePages<JobSummary>('jobs', { search: search?.trim() });
  const holder = useRef<HTMLDivElement>(null);
  // The "/" key leads here with an empty search.
  useLayoutEffect(() => {
    if (search === '') holder.current?.querySelector('input')?.focus();
  }, [search]);
  return (
    <>
      <Heading title="Jobs">
        <div ref={holder}>
          <Filter
            type="search"
            label="Search jobs"
            placeholder="Search by name ( / )"
            value={search}
            onChange={(text) => setQuery({ search: text })}
          />
        </div>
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
        ['Status', (job) => <Badge state={job.status} />],
        ['Instances', (job) => <InstanceBar job={job} />],
        ['Version', (job) => job.version, 'number'],
        ['Updated', (job) => <Time at={job.updatedAt} />, 'number'],
      ]}
    />
  );
}
