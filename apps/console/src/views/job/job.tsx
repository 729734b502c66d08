import type { JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { usePoll } from '../../data/poll.js';
import { href, type Route } from '../../data/route.js';
import { NoAnswer } from '../../ui/loaded.js';
import { Heading, JobState, Notice, PoolLink, Tabs } from '../../ui/parts.js';
import { InPool, useRights, type Rights } from '../../ui/rights.js';
import { JobAudit } from '../audit.js';
import { EditJob } from '../editor/edit.js';
import { JobPreemptions } from '../preemptions.js';
import { hasVolumes, JobVolumes } from '../volumes.js';
import { JobActions } from './actions.js';
import { Failures } from './failures.js';
import { History } from './history.js';
import { Instances } from './instances.js';
import { Logs } from './logs.js';
import { Files } from './sandbox/files.js';
import { Usage } from './sandbox/usage.js';
import { Children, Firings } from './schedule.js';
import { Spec } from './spec.js';
import { Summary } from './summary.js';

interface Tab {
  readonly title: string;
  readonly View: (props: { job: JobView; query: Route['query'] }) => VNode;
  readonly hasSummary?: boolean;
  readonly isShown?: (job: JobView, rights: Rights) => boolean;
}

const mayReadLogs: Tab['isShown'] = (_job, rights) => rights.mayReadLogs;

const INSTANCES: Tab = { title: 'Instances', View: Instances, hasSummary: true };
const FIRINGS: Tab = { title: 'Firings', View: Firings, hasSummary: true };
const RECORD_TABS: Readonly<Record<string, Tab>> = {
  history: { title: 'History', View: History },
  spec: { title: 'Spec', View: Spec },
  audit: { title: 'Audit', View: JobAudit, isShown: (_job, { refusal }) => refusal === undefined },
};
const TEMPLATE_TABS: typeof RECORD_TABS = {
  firings: FIRINGS,
  children: { title: 'Children', View: Children },
  ...RECORD_TABS,
};
const TABS: Readonly<Record<string, Tab>> = {
  instances: INSTANCES,
  failures: { title: 'Failures', View: Failures, isShown: ({ kind }) => kind === 'batch' },
  volumes: { title: 'Volumes', View: JobVolumes, isShown: hasVolumes },
  logs: { title: 'Logs', View: Logs, isShown: mayReadLogs },
  usage: { title: 'Usage', View: Usage },
  files: { title: 'Files', View: Files, isShown: mayReadLogs },
  ...RECORD_TABS,
  preemptions: { title: 'Preemptions', View: JobPreemptions },
};

interface JobProps {
  readonly name: string;
  readonly tab: string | undefined;
  readonly query: Route['query'];
}

export function Job({ name, tab, query }: JobProps): VNode {
  const polled = usePoll('getJob', { name });
  const { data: job, error, isStale } = polled;
  if (tab === 'edit') return <EditJob name={name} polled={polled} />;
  return (
    <div class={isStale ? 'contents stale' : 'contents'}>
      <InPool pool={job?.pool}>
        <Heading title={name} beside={job && <JobState job={job} />}>
          {job && <JobActions job={job} />}
        </Heading>
        {job && <Parts job={job} tab={tab} query={query} />}
      </InPool>
      {error?.code === 'job-not-found' ? (
        <p class="panel empty">
          There is no job of this name. <a href={href(['jobs'])}>See the jobs.</a>
        </p>
      ) : (
        !job && <NoAnswer of={polled} />
      )}
    </div>
  );
}

function Parts({ job, tab, query }: Omit<JobProps, 'name'> & { job: JobView }): VNode {
  const rights = useRights();
  const tabs = Object.entries(job.schedule ? TEMPLATE_TABS : TABS).filter(
    ([, { isShown }]) => isShown?.(job, rights) ?? true,
  );
  const [shown, { View, hasSummary }] =
    tabs.find(([segment]) => segment === tab) ?? (job.schedule ? ['firings', FIRINGS] : ['instances', INSTANCES]);
  const titles = Object.fromEntries(tabs.map(([segment, { title }]) => [segment, title]));
  return (
    <>
      {!rights.mayReadLogs && (
        <Notice tone="quiet">
          Your token is not for the pool <PoolLink name={job.pool} />, so it cannot change this job or read its logs.
        </Notice>
      )}
      <Tabs label="Parts of the job" below={['jobs', job.name]} of={titles} shown={shown} />
      {hasSummary && <Summary job={job} />}
      <View job={job} query={query} />
    </>
  );
}
