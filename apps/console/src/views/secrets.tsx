// The secrets' names, versions and jobs. No route gives a value.
import type { SecretView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../data/pages.js';
import type { Route } from '../data/route.js';
import { number } from '../ui/format.js';
import { Badge, Heading, JobLink, Notice, PoolLink, Time } from '../ui/parts.js';
import { Search } from '../ui/search.js';
import { PagedTable, type Column } from '../ui/table.js';
import { PoolFilter } from './pools/pool-filter.js';

const MAX_JOBS_SHOWN = 10;

const COLUMNS: readonly Column<SecretView>[] = [
  ['Secret', (secret) => <Name secret={secret} />, 'prose'],
  ['Pool', ({ pool }) => <PoolLink name={pool} />],
  ['Version', ({ version }) => version, 'number'],
  ['Jobs', ({ jobs }) => <Jobs names={jobs} />, 'prose'],
  ['Set by', ({ actor }) => actor],
  ['Key', ({ keyId }) => keyId, 'minor'],
  ['Updated', ({ updatedAt }) => <Time at={updatedAt} />, 'number'],
];

export function Secrets({ query: { search, pool } }: { query: Route['query'] }): VNode {
  const pages = usePages('listSecrets', { query: { search: search?.trim(), pool } });
  const hint = (
    <>
      No secrets yet. Set one with <code>paceline secret set NAME --pool POOL</code>.
    </>
  );
  return (
    <>
      <Heading title="Secrets" beside={<span class="faint">Values are never shown.</span>} />
      {pages.data?.items.some(({ readable }) => !readable) && (
        <Notice tone="bad">
          The scheduler has no key that opens the unreadable secrets, so the launches that need them wait. Give it the
          key, or set them again.
        </Notice>
      )}
      <div class="filters">
        <PoolFilter value={pool} isOwnOnly />
        <Search label="Search secrets" value={search} />
      </div>
      <PagedTable
        label="Secrets"
        pages={pages}
        keyOf={(secret) => `${secret.pool}/${secret.name}`}
        whenEmpty={search || pool ? 'No secret passes these filters.' : hint}
        columns={COLUMNS}
      />
    </>
  );
}

function Name({ secret: { name, readable } }: { secret: SecretView }): VNode {
  return (
    <>
      <b>{name}</b> {!readable && <Badge state="unreadable" />}
    </>
  );
}

function Jobs({ names }: { names: readonly string[] }): VNode {
  if (names.length === 0) return <span class="faint">none</span>;
  return (
    <div class="conditions">
      {names.slice(0, MAX_JOBS_SHOWN).map((name) => (
        <JobLink key={name} name={name} />
      ))}
      {names.length > MAX_JOBS_SHOWN && <span class="faint">and {number(names.length - MAX_JOBS_SHOWN)} more</span>}
    </div>
  );
}
