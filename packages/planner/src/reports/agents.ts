import type { ResourceTotals } from '@paceline/core';
import { Refusal } from '../commands.js';
import type { Node } from '../model/node.js';
import type { Usage } from '../model/usage.js';
import { awaitedTasks } from '../recovery/giving-up.js';
import { timeText, type State } from '../state.js';
import type { AgentView, HostView, Page, SearchRequest, ResourcesView } from '../views.js';
import { pageOf } from './paging.js';

const MAX_NAMED_TASKS = 100;

export function resourcesView({ scalarsMilli, revocableCpusMilli, ports }: ResourceTotals): ResourcesView {
  const scalars = Object.fromEntries([...scalarsMilli].map(([name, milli]) => [name, milli / 1000]));
  return { scalars, revocableCpus: revocableCpusMilli / 1000, ports };
}

export function usageView({ cpusMilli, memMilli, gpusMilli }: Usage): AgentView['used'] {
  return { cpus: cpusMilli / 1000, mem: memMilli / 1000, gpus: gpusMilli / 1000 };
}

export function modeOf({ agent, host, isDraining }: Node): AgentView['mode'] {
  if (agent.presence === 'gone') return 'gone';
  if (isDraining) return host?.mode === 'draining' ? 'draining' : 'maintenance';
  return agent.presence === 'active' ? 'up' : 'inactive';
}

export function agentView(state: State, node: Node): AgentView {
  const { id, hostname, attributes, capacity, maintenance } = node.agent;
  return {
    agentId: id,
    hostname,
    mode: modeOf(node),
    attributes: Object.fromEntries(attributes),
    capacity: resourcesView(capacity),
    available: resourcesView(state.cluster.offers.available(id)),
    used: usageView(node.used),
    tasks: node.liveTaskCount,
    maintenance: maintenance && {
      start: timeText(maintenance.startMs),
      end: maintenance.endMs === undefined ? undefined : timeText(maintenance.endMs),
    },
  };
}

export function listAgents(state: State, request: SearchRequest): Page<AgentView> {
  const { cluster } = state;
  const nodeOf = (id: string): Node => cluster.nodes.get(id) as Node;
  const all = (cluster.sortedAgentIds ??= [...cluster.nodes.keys()].sort());
  const search = request.search?.toLowerCase();
  const ids = search ? all.filter((id) => nodeOf(id).agent.hostname.toLowerCase().includes(search)) : all;
  return pageOf(ids, request, (id) => agentView(state, nodeOf(id)));
}

export function hostView(state: State, hostname: string): HostView {
  const { cluster } = state;
  const host = cluster.hosts.get(hostname);
  if (!host) throw new Refusal('host-not-found', `No host is named "${hostname}". \`paceline agents\` lists them.`);
  const awaited = awaitedTasks(state, ({ node }) => node.agent.hostname === hostname);
  let serviceTasks = 0;
  let allTasks = awaited.length;
  for (const node of cluster.nodesOnHost(hostname)) {
    serviceTasks += [...node.serviceTasks].filter((task) => !task.status.givenUp).length;
    allTasks += node.liveTaskCount;
  }
  const unreachableTasks = awaited.slice(0, MAX_NAMED_TASKS).map(({ taskId }) => taskId);
  return { hostname, mode: host.mode, serviceTasks, batchTasks: allTasks - serviceTasks, unreachableTasks };
}
