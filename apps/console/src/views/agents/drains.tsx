// Drains go by host, so this list also has the hosts that Mesos has no agent on.
import type { HostView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../../data/pages.js';
import type { Route } from '../../data/route.js';
import { number } from '../../ui/format.js';
import { Heading, HostLink, Moment } from '../../ui/parts.js';
import { Search } from '../../ui/search.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { DrainAction } from './drain-actions.js';
import { DrainState, Holdups } from './holdups.js';

export const DRAIN_COLUMNS: readonly Column<HostView>[] = [
  ['Host', ({ hostname }) => <HostLink hostname={hostname} />],
  ['State', (host) => <DrainState host={host} />],
  ['Tasks left', (host) => number(host.serviceTasks + host.batchTasks), 'number'],
  ['Waits for', (host) => host.holdups.length > 0 && <Holdups of={host} limit={1} />, 'prose'],
  ['Reason', ({ drain }) => drain?.reason, 'prose'],
  ['Deadline', ({ drain }) => drain?.deadline && <Moment at={drain.deadline} />],
];

export function Drains({ query: { search } }: { query: Route['query'] }): VNode {
  const pages = usePages('listDrains', { query: { search: search?.trim() } });
  return (
    <>
      <Heading title="Drains" />
      <div class="filters">
        <Search label="Search hosts" value={search} />
      </div>
      <PagedTable
        label="Drains"
        pages={pages}
        keyOf={(host) => host.hostname}
        whenEmpty={search ? 'No drained host has that in its name.' : 'No host is drained or due for maintenance.'}
        columns={[...DRAIN_COLUMNS, ['Actions', (host) => <DrainAction host={host} />, 'buttons']]}
      />
    </>
  );
}
