// Who changed what.
import type { ApiRequest, AuditRecord, JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../data/pages.js';
import type { Route } from '../data/route.js';
import { Heading, JobLink, Moment } from '../ui/parts.js';
import { useRights } from '../ui/rights.js';
import { NameFilter } from '../ui/search.js';
import { PagedTable, type Column } from '../ui/table.js';
import { PoolFilter } from './pools/pool-filter.js';

const COLUMNS: readonly Column<AuditRecord>[] = [
  ['When', ({ at }) => <Moment at={at} />],
  ['By', ({ actor }) => actor],
  ['Action', ({ action }) => <code>{action}</code>],
  ['Object', ({ object, job }) => (object === job ? <JobLink name={job} /> : object), 'prose'],
  ['Version', ({ version }) => version, 'number'],
  ['Pool', ({ pools }) => pools.join(', ') || undefined],
  ['Detail', ({ detail }) => detail, 'prose'],
  ['Address', ({ address }) => address],
];

export function Audit({ query: { job, pool, actor } }: { query: Route['query'] }): VNode {
  const { access } = useRights();
  return (
    <>
      <Heading title="Audit" beside={access === 'team' && <span class="faint">Of your pools</span>} />
      {access === 'read' ? (
        <p class="panel empty">This needs an admin's or a team's token.</p>
      ) : (
        <>
          <div class="filters">
            <PoolFilter value={pool} isOwnOnly />
            <NameFilter label="Job" name="job" value={job} />
            <NameFilter label="Actor" name="actor" value={actor} />
          </div>
          <Records filter={{ job, pool, actor }} />
        </>
      )}
    </>
  );
}

export function JobAudit({ job }: { job: JobView }): VNode {
  return <Records filter={{ job: job.name }} />;
}

function Records({ filter }: { filter: NonNullable<ApiRequest<'listAudit'>['query']> }): VNode {
  const pages = usePages('listAudit', { query: filter });
  const whenEmpty = Object.values(filter).some(Boolean) ? 'No such change is on record.' : 'No change is on record.';
  return <PagedTable label="Changes" pages={pages} keyOf={({ id }) => id} whenEmpty={whenEmpty} columns={COLUMNS} />;
}
