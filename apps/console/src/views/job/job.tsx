import type { VNode } from 'preact';
import { usePoll } from '../../data/poll.js';
import { href, type Route } from '../../data/route.js';
import { Heading, JobState, Notice, Tabs } from '../../ui/parts.js';
import { JobActions } from './actions.js';
import { History } from './history.js';
import { Instances } from './instances.js';
import { Logs } from './logs.js';
import { Summary } from './summary.js';

const TABS = { instances: 'Instances', logs: 'Logs', history: 'History', spec: 'Spec' };

interface JobProps {
  readonly name: string;
  readonly tab: string | undefined;
  readonly query: Route['query'];
}

export function Job({ name, tab, query }: JobProps): VNode {
  const { data, error } = usePoll('getJob', { name });
  const isGone = error?.code === 'job-not-found';
  const job = isGone ? undefined : data;
  const shown = Object.keys(TABS).find((segment) => segment === tab) ?? 'instances';
  return (
    <>
      <Heading title={name} beside={job && <JobState job={job} />}>
        {job && <JobActions job={job} />}
      </Heading>
      {isGone && (
        <p class="panel empty">
          There is no job of this name. <a href={href(['jobs'])}>See the jobs.</a>
        </p>
      )}
      {error && !isGone && !job && <Notice tone="bad">{error.message}</Notice>}
      {job && (
        <>
          <Summary job={job} />
          <Tabs label="Parts of the job" below={['jobs', name]} of={TABS} shown={shown} />
          {shown === 'instances' && <Instances job={job} query={query} />}
          {shown === 'logs' && <Logs job={job} query={query} />}
          {shown === 'history' && <History job={job} />}
          {shown === 'spec' && <pre class="panel">{JSON.stringify(job.spec, undefined, 2)}</pre>}
        </>
      )}
    </>
  );
}
