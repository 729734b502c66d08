import type { AgentView } from '@paceline/api';
import type { Command } from 'commander';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList, withPaging, type PageOptions } from '../client/paging.js';
import { amount, pairs, section, table, withExamples, type Column } from '../format.js';
import { failureText } from '../job-text.js';
import { addDrainCommands, drainLines } from './drain.js';

export function addAgentCommands(program: Command): void {
  const agents = clientCommand(program, 'agents [search]', 'list the agents, or those with a text in their hostname');
  withExamples(withPaging(agents, 1000), 'agents node7', 'agents --limit 0 --json').action(listAgents);
  addDrainCommands(program);
}

async function listAgents(search: string | undefined, options: ClientOptions & PageOptions): Promise<void> {
  const client = connect(options);
  const list = await fetchList(options, (page) => client.call('listAgents', { query: { search, ...page } }));
  const hasDrains =
    !options.json && list.items.some(({ mode, drain }) => drain ?? ['draining', 'maintenance'].includes(mode));
  const drains = hasDrains
    ? (await fetchList({ limit: 0 }, (page) => client.call('listDrains', { query: { search, ...page } }))).items
    : [];
  show(options, list, () => {
    if (list.items.length === 0 && search !== undefined) return [`No host's name has "${search}".`];
    if (list.items.length === 0) return ['No agents. "paceline status" says whether the scheduler is subscribed.'];
    const hostnames = new Set(list.items.map(({ hostname }) => hostname));
    const hasGpus = list.items.some(({ capacity }) => (capacity.scalars.gpus ?? 0) > 0);
    const agents = list.items.toSorted((a, b) => a.hostname.localeCompare(b.hostname, 'en', { numeric: true }));
    return [
      ...table(agents, [
        ['HOST', (agent) => agent.hostname],
        ['MODE', (agent) => agent.mode],
        ['TASKS', (agent) => agent.tasks],
        useColumn('CPUS', 'cpus'),
        useColumn('MEM (MiB)', 'mem'),
        ...(hasGpus ? [useColumn('GPUS', 'gpus')] : []),
        ['AGENT', (agent) => agent.agentId],
        ['ATTRIBUTES', (agent) => pairs(agent.attributes)],
      ]),
      ...section('Drains', drains.filter(({ hostname }) => hostnames.has(hostname)).flatMap(drainLines)),
      ...section('Resting after failed launches', agents.flatMap(restLines)),
      ...section('Earmarks', agents.flatMap(earmarkLines)),
    ];
  });
}

function restLines({ hostname, rest }: AgentView): string[] {
  if (!rest) return [];
  return [
    `${hostname} until ${rest.until}, having failed ${rest.jobs.join(', ')}. The last: ${failureText(rest.lastFailure)}`,
  ];
}

function earmarkLines({ hostname, earmarks }: AgentView): string[] {
  return earmarks.map(({ job, cause, since }) => `${hostname} keeps room for ${job} (${cause}) since ${since}`);
}

function useColumn(heading: string, resource: keyof AgentView['used']): Column<AgentView> {
  return [heading, ({ used, capacity }) => `${amount(used[resource])}/${amount(capacity.scalars[resource])}`];
}
