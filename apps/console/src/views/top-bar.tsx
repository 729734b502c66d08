// What stands above every view.
import type { Status } from '@paceline/api';
import type { VNode } from 'preact';
import { token } from '../data/api.js';
import { href } from '../data/route.js';
import { Badge, Notice, Tabs } from '../ui/parts.js';

const SECTIONS = {
  '': 'Overview',
  jobs: 'Jobs',
  pools: 'Pools',
  agents: 'Agents',
  volumes: 'Volumes',
  secrets: 'Secrets',
  preemptions: 'Preemptions',
  audit: 'Audit',
  recovery: 'Recovery',
  schedulers: 'Schedulers',
};
const PARENTS = new Map([
  ['drains', 'agents'],
  ['submit', 'jobs'],
]);

export function TopBar({ section = '', status }: { section: string | undefined; status: Status | undefined }): VNode {
  const mayAudit = status !== undefined && status.access !== 'read';
  const sections = Object.entries(SECTIONS).filter(([name]) => name !== 'audit' || mayAudit);
  return (
    <header class="top">
      <span class="brand">
        <img src="icon.svg" alt="" width="26" height="26" /> <span>Paceline</span>
      </span>
      <Tabs label="Sections" below={[]} of={Object.fromEntries(sections)} shown={PARENTS.get(section) ?? section} />
      <div class="actions">
        {status && (
          <span class="faint">
            Fleet <Badge state={status.fleet} />
          </span>
        )}
        {status?.access === 'read' && <Badge state="read only" />}
        {status?.pools && (
          <span class="badge quiet team" title={`This token changes the jobs in ${status.pools.join(', ')}`}>
            team {status.pools.join(', ')}
          </span>
        )}
        {token.get() !== undefined && <button onClick={signOut}>Sign out</button>}
      </div>
    </header>
  );
}

export function Warnings({ status, section }: { status: Status; section: string | undefined }): VNode {
  return (
    <>
      {status.problem !== undefined && (
        <Notice tone="bad">
          {status.problem.split('`').map((part, at) => (at % 2 === 1 ? <code>{part}</code> : part))}
          {!status.subscribed && ' Until it hears from Mesos, this page shows only what the scheduler last knew.'}
        </Notice>
      )}
      {status.needsConfirmation && section !== 'recovery' && (
        <Notice tone="warn">
          Recovery waits for an operator. <a href={href(['recovery'])}>See what it would do.</a>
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
