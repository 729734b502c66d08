import type { AgentView, Status } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { api } from '../data/api.js';
import { usePages } from '../data/pages.js';
import { Action } from '../ui/action.js';
import { ForceField, forceOf } from '../ui/force.js';
import { memory, number } from '../ui/format.js';
import { Badge, Chips, Heading, Meter } from '../ui/parts.js';
import { Search } from '../ui/search.js';
import { PagedTable, type Column } from '../ui/table.js';

export function Agents({ status, search }: { status: Status; search: string | undefined }): VNode {
  const pages = usePages('listAgents', { query: { search: search?.trim() } });
  return (
    <>
      <Heading title="Agents" beside={<span class="faint">{counted(status.agents, 'agent')}</span>}>
        <Search label="Search hosts" value={search} />
      </Heading>
      <PagedTable
        label="Agents"
        pages={pages}
        keyOf={(agent) => agent.agentId}
        whenEmpty={search ? 'No host has that in its name.' : 'Mesos has shown no agents yet.'}
        columns={[
          ['Host', (agent) => <b title={agent.agentId}>{agent.hostname}</b>],
          ['Mode', (agent) => <Mode agent={agent} />],
          ['Tasks', (agent) => number(agent.tasks), 'number'],
          meterColumn('CPUs', 'cpus', number),
          meterColumn('Memory', 'mem', memory),
          ...(status.capacity.gpus > 0 ? [meterColumn('GPUs', 'gpus', number)] : []),
          ['Attributes', (agent) => <Chips of={agent.attributes} />, 'prose'],
          ['Actions', (agent) => <DrainAction agent={agent} />, 'buttons'],
        ]}
      />
    </>
  );
}

function meterColumn(
  heading: string,
  resource: keyof AgentView['used'],
  format: (value: number) => string,
): Column<AgentView> {
  return [
    heading,
    ({ used, capacity: { scalars } }) =>
      scalars[resource] ? <Meter used={used[resource]} capacity={scalars[resource]} format={format} /> : undefined,
  ];
}

function Mode({ agent: { mode, maintenance, rest, earmarks } }: { agent: AgentView }): VNode {
  return (
    <>
      <Badge state={mode} />
      {maintenance && <div class="faint">Maintenance from {new Date(maintenance.start).toLocaleString()}</div>}
      {rest && (
        <div class="faint" title={rest.lastFailure.message}>
          Until {new Date(rest.until).toLocaleTimeString()}, after failed launches of {rest.jobs.join(', ')}
        </div>
      )}
      {earmarks.length > 0 && (
        <div class="faint">Keeps room for {[...new Set(earmarks.map(({ job }) => job))].join(', ')}</div>
      )}
    </>
  );
}

function DrainAction({ agent: { hostname, mode } }: { agent: AgentView }): VNode {
  const drain = (fields: FormData): Promise<unknown> => api.call('drainHost', { hostname, query: forceOf(fields) });
  return mode === 'draining' ? (
    <Action label="Undrain" question={`Undrain ${hostname}?`} perform={() => api.call('undrainHost', { hostname })}>
      <p>New tasks may be placed there again. Those that moved away stay where they are.</p>
    </Action>
  ) : (
    <Action label="Drain" question={`Drain ${hostname}?`} perform={drain}>
      <p>No new task is placed there. Services move away within their availability limits, and batch tasks finish.</p>
      <ForceField />
    </Action>
  );
}
