import type { Status } from '@paceline/api';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { usePoll } from './data/poll.js';
import { RouteContext, useRoute, type Route } from './data/route.js';
import { useSamples, type Sample } from './data/samples.js';
import { Actions } from './ui/action.js';
import { NoAnswer } from './ui/loaded.js';
import { Heading } from './ui/parts.js';
import { rightsOf } from './ui/rights.js';
import { listenForSearchKey } from './ui/search.js';
import { Agents } from './views/agents/agents.js';
import { Drains } from './views/agents/drains.js';
import { Host } from './views/agents/host.js';
import { Audit } from './views/audit.js';
import { Banner } from './views/banner.js';
import { SubmitJob } from './views/editor/submit.js';
import { Job } from './views/job/job.js';
import { Jobs } from './views/jobs.js';
import { Overview } from './views/overview/overview.js';
import { Pool } from './views/pools/pool.js';
import { Pools } from './views/pools/pools.js';
import { Preemptions } from './views/preemptions.js';
import { Recovery } from './views/recovery.js';
import { Schedulers } from './views/schedulers.js';
import { Secrets } from './views/secrets.js';
import { SignIn } from './views/sign-in.js';
import { TopBar, Warnings } from './views/top-bar.js';
import { Volumes } from './views/volumes.js';

export function App(): VNode {
  const route = useRoute();
  const polled = usePoll('getStatus', {});
  const { data: status, error, isStale = false } = polled;
  // Gathered here, so that the plots go on while another view is open.
  const samples = useSamples(status);
  useEffect(listenForSearchKey, []);

  if (error?.code === 'unauthorized') return <SignIn />;
  return (
    <RouteContext.Provider value={route}>
      <Actions rights={rightsOf(status ?? { access: 'read' })}>
        <Banner status={polled} />
        <div class={isStale || status?.subscribed === false ? 'contents stale' : 'contents'}>
          <TopBar section={route.segments[0]} status={status} />
          <main>
            {status ? (
              <>
                <Warnings status={status} section={route.segments[0]} />
                <View route={route} status={status} samples={samples} isStale={isStale} />
              </>
            ) : (
              <NoAnswer of={polled} />
            )}
          </main>
        </div>
      </Actions>
    </RouteContext.Provider>
  );
}

function View(props: { route: Route; status: Status; samples: readonly Sample[]; isStale: boolean }): VNode {
  const { route, status, samples, isStale } = props;
  const [section, name, tab] = route.segments;
  if (section === undefined) return <Overview status={status} samples={samples} isStale={isStale} />;
  if (section === 'agents' && name !== undefined) return <Host key={name} hostname={name} query={route.query} />;
  if (section === 'agents') return <Agents status={status} query={route.query} />;
  if (section === 'pools') return name === undefined ? <Pools query={route.query} /> : <Pool key={name} name={name} />;
  if (section === 'secrets') return <Secrets query={route.query} />;
  if (section === 'volumes') return <Volumes query={route.query} />;
  if (section === 'preemptions') return <Preemptions query={route.query} />;
  if (section === 'audit') return <Audit query={route.query} />;
  if (section === 'drains') return <Drains query={route.query} />;
  if (section === 'recovery') return <Recovery status={status} />;
  if (section === 'submit') return <SubmitJob />;
  if (section === 'schedulers') return <Schedulers />;
  if (section !== 'jobs') return <Heading title="There is no such page" />;
  if (name === undefined) return <Jobs status={status} query={route.query} />;
  return <Job key={name} name={name} tab={tab} query={route.query} />;
}
