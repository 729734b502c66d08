import type { AgentView, Page, ResourcesView } from '@paceline/api';
import type { ResourceTotals } from '@paceline/core';
import { timeText } from '@paceline/text';
import type { Agent } from '../cluster/agent.js';
import type { Usage } from '../cluster/usage.js';
import type { Owners } from '../events/owners.js';
import { required } from '../records/assert.js';
import { drainView, maintenanceView } from './hosts.js';
import { failureView } from './jobs.js';
import { pageOf } from './paging.js';
import type { SearchRequest } from './types.js';

/** Totals never change, and making their views anew would be half the cost of a page of agents. */
const resourcesViews = new WeakMap<ResourceTotals, ResourcesView>();

export function resourcesView(totals: ResourceTotals): ResourcesView {
  const known = resourcesViews.get(totals);
  if (known) return known;
  const { scalarsMilli, revocableCpusMilli, ports } = totals;
  const scalars = Object.fromEntries([...scalarsMilli].map(([name, milli]) => [name, milli / 1000]));
  const view = { scalars, revocableCpus: revocableCpusMilli / 1000, ports };
  resourcesViews.set(totals, view);
  return view;
}

export function usageView({ cpusMilli, memMilli, gpusMilli }: Usage): AgentView['used'] {
  return { cpus: cpusMilli / 1000, mem: memMilli / 1000, gpus: gpusMilli / 1000 };
}

export function agentView({ cluster, tasks, placement }: Owners, agent: Agent): AgentView {
  const { id, hostname, attributes, capacity } = agent.info;
  const { used, liveCount } = tasks.on(agent);
  const { rest } = agent;
  return {
    agentId: id,
    hostname,
    mode: agent.mode,
    attributes: Object.fromEntries(attributes),
    capacity: resourcesView(capacity),
    available: resourcesView(cluster.pool.available(id)),
    used: usageView(used),
    tasks: liveCount,
    drain: drainView(cluster.hosts.get(hostname)?.drain),
    maintenance: maintenanceView(agent),
    rest: rest && {
      until: timeText(rest.untilMs),
      jobs: rest.jobs,
      lastFailure: failureView(rest.lastFailure.job, rest.lastFailure),
    },
    earmarks: placement.earmarks.on(agent).map(({ job, cause, sinceMs, group, offerIds }) => ({
      job: job.name,
      cause,
      since: timeText(sinceMs),
      backingOff: !group,
      offerIds,
    })),
  };
}

export function listAgents(owners: Owners, request: SearchRequest): Page<AgentView> {
  const { agents, sortedAgentIds: all } = owners.cluster;
  const agentOf = (id: string): Agent => required(agents.get(id), 'an agent');
  const search = request.search?.toLowerCase();
  const ids = search ? all.filter((id) => agentOf(id).info.hostname.toLowerCase().includes(search)) : all;
  return pageOf(ids, request, (id) => agentView(owners, agentOf(id)));
}
