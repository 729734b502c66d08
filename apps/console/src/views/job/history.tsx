import type { JobView, VersionView } from '@paceline/api';
import type { VNode } from 'preact';
import { COSTLY, usePoll } from '../../data/poll.js';
import { href, setQuery, type Route } from '../../data/route.js';
import { Choice } from '../../ui/choice.js';
import { number } from '../../ui/format.js';
import { Loaded } from '../../ui/loaded.js';
import { Badge, Card, Time } from '../../ui/parts.js';
import { Table } from '../../ui/table.js';
import { RollBack } from './actions.js';
import { Difference } from './difference.js';

interface Row extends VersionView {
  /** The kept version before it. */
  readonly before: VersionView | undefined;
}

export function History({ job, query }: { job: JobView; query: Route['query'] }): VNode {
  // A job keeps a few dozen versions, so one page has them all.
  const versions = usePoll('listVersions', { name: job.name, query: { limit: 1000 } }, COSTLY);
  return (
    <Loaded of={versions}>
      {({ items }) => (
        <>
          {items.length > 1 && <Comparison job={job} versions={items} query={query} />}
          <div class="panel">
            <Versions job={job} rows={items.map((version, at) => ({ ...version, before: items[at + 1] }))} />
          </div>
        </>
      )}
    </Loaded>
  );
}

function Comparison(props: { job: JobView; versions: readonly VersionView[]; query: Route['query'] }): VNode {
  const { job, versions, query } = props;
  const [newest, second] = versions.map(({ version }) => String(version));
  const { from = second, to = newest } = query;
  const choices = (word: string): Record<string, string> =>
    Object.fromEntries(
      versions.map(({ version, result }) => [
        version,
        `${word} version ${version}${result === 'failed' ? ' (failed)' : ''}`,
      ]),
    );
  return (
    <Card title="Difference">
      <div class="filters">
        <Choice
          label="From version"
          of={choices('From')}
          value={from}
          onChange={(chosen) => setQuery({ from: chosen, to })}
        />
        <Choice
          label="To version"
          of={choices('To')}
          value={to}
          onChange={(chosen) => setQuery({ from, to: chosen })}
        />
      </div>
      <Difference job={job} from={Number(from)} to={Number(to)} />
    </Card>
  );
}

function Versions({ job, rows }: { job: JobView; rows: readonly Row[] }): VNode {
  // A rollback keeps the count, so one to a version that differs in nothing else would change nothing.
  const mayReturnTo = ({ version, spec }: Row): boolean =>
    job.status !== 'deleting' &&
    (version === job.rollbackVersion || changedKeys(spec, job.spec).some((key) => key !== 'instances'));
  return (
    <Table
      label="Versions"
      rows={rows}
      keyOf={(row) => row.version}
      columns={[
        ['Version', (row) => <Version job={job} row={row} />],
        ['Cause', (row) => row.cause],
        ['Instances', ({ spec }) => (spec.instances === undefined ? 'one on each agent' : number(spec.instances))],
        ['Changed', (row) => row.before && <ChangesLink job={job} before={row.before} after={row} />, 'prose'],
        ['By', (row) => row.actor],
        ['When', (row) => <Time at={row.createdAt} />],
        ['Actions', (row) => mayReturnTo(row) && <RollBack job={job} version={row.version} />, 'buttons'],
      ]}
    />
  );
}

function Version({ job, row: { version, result } }: { job: JobView; row: Row }): VNode {
  return (
    <>
      <b>{version}</b> {result && <Badge state={result} />} {version === job.version && <Badge state="current" />}
    </>
  );
}

function ChangesLink({ job, before, after }: { job: JobView; before: VersionView; after: VersionView }): VNode | null {
  const keys = changedKeys(before.spec, after.spec);
  if (keys.length === 0) return null;
  return (
    <a
      href={href(['jobs', job.name, 'history'], { from: before.version, to: after.version })}
      onClick={() => document.querySelector('[aria-label=Difference]')?.scrollIntoView({ block: 'center' })}
    >
      {keys.join(', ')}
    </a>
  );
}

function changedKeys(before: object, after: object): string[] {
  const text = (spec: object, key: string): string => JSON.stringify(Reflect.get(spec, key));
  return Object.keys({ ...before, ...after }).filter((key) => text(before, key) !== text(after, key));
}
