import type { AgentView, Status } from '@paceline/api';
import { counted } from '@paceline/text';
import type { VNode } from 'preact';
import { usePages } from '../../data/pages.js';
import { href, setQuery, type Route } from '../../data/route.js';
import { Choice } from '../../ui/choice.js';
import { Chips, Heading } from '../../ui/parts.js';
import { PairsFilter, pairsOf, Search } from '../../ui/search.js';
import { PagedTable, type Column } from '../../ui/table.js';
import { DrainAction } from './drain-actions.js';
import { AGENT_COLUMNS, TROUBLED_MODES, usageOf } from './mode.js';

const MODES = ['up', 'draining', 'maintenance', 'resting', 'inactive', 'gone'] satisfies AgentView['mode'][];
const CHOICES = {
  '': 'Any mode',
  trouble: 'Lost or resting',
  ...Object.fromEntries(MODES.map((mode) => [mode, mode])),
};
const GPUS: Column<AgentView> = ['GPUs', (agent) => usageOf(agent, 'gpus')];

export function Agents({ status, query }: { status: Status; query: Route['query'] }): VNode {
  const { search, mode, attribute } = query;
  // The server refuses a mode that it does not know, and the list then says so.
  const modes = mode === 'trouble' ? TROUBLED_MODES : (mode?.split(',') as AgentView['mode'][] | undefined);
  const filter = { search: search?.trim(), mode: modes, attribute: pairsOf(attribute) };
  const pages = usePages('listAgents', { query: { ...filter, order: 'hostname' } });
  const isKnown = status.subscribed || status.agents > 0;
  return (
    <>
      <Heading title="Agents" beside={isKnown && <span class="faint">{counted(status.agents, 'agent')} in Mesos</span>}>
        <a class="button" href={href(['drains'])}>
          Drains
        </a>
      </Heading>
      <div class="filters">
        <Choice label="Mode" of={CHOICES} value={mode} onChange={(value) => setQuery({ mode: value })} />
        <PairsFilter label="Attribute" name="attribute" value={attribute} />
        <Search label="Search hosts" value={search} />
      </div>
      <PagedTable
        label="Agents"
        pages={pages}
        keyOf={(agent) => agent.agentId}
        whenEmpty={isKnown ? emptyText(query) : 'The agents are not known until the scheduler has subscribed to Mesos.'}
        columns={[
          ...AGENT_COLUMNS,
          ['CPUs', (agent) => usageOf(agent, 'cpus')],
          ['Memory', (agent) => usageOf(agent, 'mem')],
          ...(status.capacity.gpus > 0 ? [GPUS] : []),
          ['Attributes', (agent) => <Chips of={agent.attributes} />, 'prose minor'],
          ['Actions', (agent) => <DrainAction host={agent} />, 'buttons'],
        ]}
      />
    </>
  );
}

function emptyText({ search, mode, attribute }: Route['query']): string {
  if (mode ?? attribute) return 'No agent passes these filters.';
  return search ? 'No host has that in its name.' : 'Mesos has shown no agents yet.';
}
