// The tree of pools.
import { chartedResources, depthOf, inTreeOrder, pendingText, type PoolView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../../data/pages.js';
import { href, type Route } from '../../data/route.js';
import { number } from '../../ui/format.js';
import { Heading, PoolLink } from '../../ui/parts.js';
import { Search } from '../../ui/search.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { MeterLegend, PoolMeter, resourceTitle } from './pool-meter.js';

const POOLS_PER_PAGE = 250;

export function Pools({ query: { search } }: { query: Route['query'] }): VNode {
  const pages = usePages('listPools', { query: { search: search?.trim() } }, POOLS_PER_PAGE);
  const data = pages.data && { ...pages.data, items: inTreeOrder(pages.data.items) };
  const meters = chartedResources(data?.items ?? []).map((resource): Column<PoolView> => [
    resourceTitle(resource),
    (pool) => <PoolMeter pool={pool} resource={resource} />,
  ]);
  return (
    <>
      <Heading title="Pools" />
      <div class="filters">
        <Search label="Search pools" value={search} />
        <MeterLegend />
      </div>
      <PagedTable
        label="Pools"
        pages={{ ...pages, data }}
        keyOf={(pool) => pool.name}
        whenEmpty="No pool has that in its name."
        columns={[
          ['Pool', (pool) => <Branch pool={pool} />, 'prose'],
          ['Share', (pool) => number(pool.share), 'number'],
          ['Jobs', (pool) => <JobCount pool={pool} />, 'number'],
          ['Pending', pendingText, 'number'],
          ...meters,
        ]}
      />
      {!search && data?.total === 1 && (
        <p class="faint">
          Every job is in this pool until an admin makes others with <code>paceline pool set FILE</code>.
        </p>
      )}
    </>
  );
}

function Branch({ pool }: { pool: PoolView }): VNode {
  const depth = depthOf(pool);
  return (
    <div class={depth > 0 ? 'branch nested' : 'branch'} style={{ '--depth': depth }}>
      <PoolLink name={pool.name} />
    </div>
  );
}

function JobCount({ pool: { name, jobs } }: { pool: PoolView }): VNode {
  if (jobs === 0) return <>0</>;
  return (
    <a href={href(['jobs'], { pool: name })} aria-label={`Jobs of ${name}: ${number(jobs)}`}>
      {number(jobs)}
    </a>
  );
}
