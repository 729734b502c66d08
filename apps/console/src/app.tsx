import type { Status } from '@paceline/api';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { token } from './data/api.js';
import { usePoll } from './data/poll.js';
import { RouteContext, useRoute, type Route } from './data/route.js';
import { useSamples, type Sample } from './data/samples.js';
import { Actions } from './ui/action.js';
import { Badge, Heading, Notice, Tabs } from './ui/parts.js';
import { listenForSearchKey } from './ui/search.js';
import { Agents } from './views/agents.js';
import { Job } from './views/job/job.js';
import { Jobs } from './views/jobs.js';
import { Overview } from './views/overview.js';
import { SignIn } from './views/sign-in.js';

const SECTIONS = { '': 'Overview', jobs: 'Jobs', agents: 'Agents' };

export function App(): VNode {
  const route = useRoute();
  const { data: status, error } = usePoll('getStatus', {});
  // Gathered here, so that the plots go on while another view is open.
  const samples = useSamples(status);
  useEffect(listenForSearchKey, []);

  if (error?.code === 'unauthorized') return <SignIn />;
  return (
    <RouteContext.Provider value={route}>
      <Actions access={status?.access ?? 'read'}>
        <TopBar section={route.segments[0]} status={status} />
        <main>
          {error ? (
            <Notice tone="bad">
              {error.message} {status && 'What you see may be out of date.'}
            </Notice>
          ) : (
            status && <Warnings status={status} />
          )}
          {status && <View route={route} status={status} samples={samples} />}
        </main>
      </Actions>
    </RouteContext.Provider>
  );
}

function View({ route, status, samples }: { route: Route; status: Status; samples: readonly Sample[] }): VNode {
  const [section, name, tab] = route.segments;
  if (section === undefined) return <Overview status={status} samples={samples} />;
  if (section === 'agents') return <Agents status={status} search={route.query.search} />;
  if (section !== 'jobs') return <Heading title="There is no such page" />;
  if (name === undefined) return <Jobs search={route.query.search} />;
  return <Job key={name} name={name} tab={tab} query={route.query} />;
}

function TopBar({ section, status }: { section: string | undefined; status: Status | undefined }): VNode {
  return (
    <header class="top">
      <span class="brand">
        <img src="icon.svg" alt="" width="26" height="26" /> Paceline
      </span>
      <Tabs label="Sections" below={[]} of={SECTIONS} shown={section ?? ''} />
      <div class="actions">
        {status && (
          <span class="faint">
            Fleet <Badge state={status.fleet} />
          </span>
        )}
        {status?.access === 'read' && <Badge state="read only" />}
        {token.get() !== undefined && <button onClick={signOut}>Sign out</button>}
      </div>
    </header>
  );
}

function Warnings({ status }: { status: Status }): VNode {
  return (
    <>
      {status.problem !== undefined && <Notice tone="bad">{status.problem}</Notice>}
      {status.needsConfirmation && (
        <Notice tone="warn">
          Recovery waits for an operator. Run <code>paceline recovery status</code> to see what it would do.
        </Notice>
      )}
      {status.launchesPaused && <Notice tone="warn">Launches are paused. Running tasks stay as they are.</Notice>}
    </>
  );
}

/** A reload drops everything that the token was shown. */
function signOut(): void {
  sessionStorage.clear();
  location.reload();
}
