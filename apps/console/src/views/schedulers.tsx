// The leader, its standbys and their store.
import type { SchedulersView, SchedulerView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePoll } from '../data/poll.js';
import { href } from '../data/route.js';
import { Loaded, NoAnswer } from '../ui/loaded.js';
import { Badge, Card, Facts, Heading, Moment, Notice, Time } from '../ui/parts.js';
import { Table, type Column } from '../ui/table.js';

const EXPIRY_WARNING_MS = 14 * 24 * 3_600_000;

const COLUMNS: readonly Column<SchedulerView>[] = [
  ['Scheduler', ({ url }) => <b>{url}</b>],
  ['Role', ({ role }) => <Badge state={role} />],
  ['Version', ({ version }) => version],
  ['Started', ({ startedAt }) => <Time at={startedAt} />],
  ['Certificate expires', ({ certificateExpiresAt: at }) => (at ? <Moment at={at} /> : 'no TLS')],
  ['Differs from the leader in', differenceText, 'prose'],
];

export function Schedulers(): VNode {
  const polled = usePoll('listSchedulers', {});
  return (
    <>
      <Heading title="Schedulers" />
      <Loaded of={polled}>
        {(view) => (
          <>
            {troublesOf(view).map((trouble) => (
              <Notice key={trouble} tone="warn">
                {trouble}
              </Notice>
            ))}
            <div class="panel">
              <Table
                label="Schedulers"
                rows={view.schedulers}
                columns={COLUMNS}
                keyOf={({ url, startedAt }) => url + startedAt}
              />
            </div>
            <Store places={[...new Set(view.schedulers.map(({ store }) => store))]} />
          </>
        )}
      </Loaded>
    </>
  );
}

/** For the overview. */
export function SchedulerTrouble(): VNode | null {
  const polled = usePoll('listSchedulers', {});
  if (!polled.data) return polled.error ? <NoAnswer of={polled} /> : null;
  const troubles = troublesOf(polled.data);
  if (troubles.length === 0) return null;
  return (
    <Notice tone="warn">
      {troubles.join(' ')} <a href={href(['schedulers'])}>See the schedulers.</a>
    </Notice>
  );
}

function Store({ places }: { places: readonly string[] }): VNode {
  const backup = usePoll('getLastBackup', {});
  return (
    <Card title="Store">
      <Loaded of={backup}>
        {({ lastBackupAt }) => (
          <Facts
            of={{
              Place: places.join(', '),
              'Last backup': lastBackupAt ? <Time at={lastBackupAt} /> : 'none on record',
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}

function differencesOf({ versionAgrees, tokensAgree, differentSettings }: SchedulerView): string[] {
  return [...(versionAgrees ? [] : ['version']), ...(tokensAgree === false ? ['tokens'] : []), ...differentSettings];
}

function differenceText(scheduler: SchedulerView): string {
  if (scheduler.role === 'leader') return '';
  return differencesOf(scheduler).join(', ') || (scheduler.settingsAgree === undefined ? 'not known yet' : 'nothing');
}

function troublesOf({ schedulers, problem }: SchedulersView): string[] {
  const troubles = problem === undefined ? [] : [`Other schedulers cannot be listed. ${problem}`];
  for (const scheduler of schedulers) {
    const { url, certificateExpiresAt } = scheduler;
    const differences = differencesOf(scheduler).join(', ');
    if (differences) troubles.push(`${url} differs from the leader in ${differences}.`);
    const leftMs = certificateExpiresAt ? Date.parse(certificateExpiresAt) - Date.now() : Infinity;
    if (leftMs < EXPIRY_WARNING_MS)
      troubles.push(`The certificate of ${url} ${leftMs < 0 ? 'has expired' : 'expires within two weeks'}.`);
  }
  return troubles;
}
