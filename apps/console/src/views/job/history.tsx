import type { JobView, VersionView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePages } from '../../data/pages.js';
import { number } from '../../ui/format.js';
import { Badge, Time } from '../../ui/parts.js';
import { PagedTable } from '../../ui/table.js';
import { RollBack } from './actions.js';

export function History({ job }: { job: JobView }): VNode {
  const pages = usePages('listVersions', { name: job.name });
  const before = ({ version }: VersionView): VersionView | undefined =>
    pages.data?.items.find((other) => other.version === version - 1);
  return (
    <PagedTable
      label="Versions"
      pages={pages}
      keyOf={(row) => row.version}
      whenEmpty="No version is kept."
      columns={[
        ['Version', (row) => <b>{row.version}</b>],
        ['Cause', (row) => row.cause],
        ['Instances', (row) => number(row.spec.instances)],
        ['Changed', (row) => changedFields(before(row)?.spec ?? row.spec, row.spec).join(', '), 'prose'],
        ['By', (row) => row.actor],
        ['When', (row) => <Time at={row.createdAt} />],
        [
          'Actions',
          ({ version }) =>
            version === job.version ? <Badge state="current" /> : <RollBack job={job} version={version} />,
          'buttons',
        ],
      ]}
    />
  );
}

function changedFields(before: object, after: object): string[] {
  const text = (spec: object, field: string): string => JSON.stringify(Reflect.get(spec, field));
  return Object.keys({ ...before, ...after }).filter((field) => text(before, field) !== text(after, field));
}
