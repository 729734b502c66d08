import type { AgentsQuery, AgentView, Page, ResourcesView } from '@paceline/api';
import type { ResourceTotals } from '@paceline/core';
import { timeText } from '@paceline/text';
import type { Agent } from '../cluster/agent.js';
import type { Usage } from '../cluster/usage.js';
import type { Owners } from '../events/owners.js';
import { required } from '../records/assert.js';
import { hasEntry } from './filters.js';
import { drainView, maintenanceView } from './hosts.js';
import { failureView } from './jobs.js';
import { pageOf } from './paging.js';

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

/** Until Mesos has told of any agent, those of the stored tasks only seem to be gone. */
function modeOf({ cluster, controls }: Owners, agent: Agent): AgentView['mode'] {
  return cluster.agentCount === 0 && !controls.subscription ? 'unknown' : agent.mode;
}

export function agentView(owners: Owners, agent: Agent): AgentView {
  const { cluster, tasks, placement } = owners;
  const { id, hostname, attributes, capacity } = agent.info;
  const { used, liveCount } = tasks.on(agent);
  const { rest } = agent;
  return {
    agentId: id,
    hostname,
    mode: modeOf(owners, agent),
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

export function listAgents(owners: Owners, request: AgentsQuery): Page<AgentView> {
  const { agents, sortedAgentIds } = owners.cluster;
  const { search, host, mode, attribute, order } = request;
  const agentOf = (id: string): Agent => required(agents.get(id), 'an agent');
  const isFiltered = (search ?? host ?? mode ?? attribute) !== undefined;
  const ids = isFiltered ? sortedAgentIds.filter((id) => isAskedFor(owners, agentOf(id), request)) : sortedAgentIds;
  if (order !== 'hostname') return pageOf(ids, request, (id) => agentView(owners, agentOf(id)));

  const idsByKey = new Map(ids.map((id) => [`${naturalKey(agentOf(id).info.hostname)} ${id}`, id]));
  const viewOf = (key: string): AgentView => agentView(owners, agentOf(required(idsByKey.get(key), 'an agent')));
  return pageOf([...idsByKey.keys()].sort(), request, viewOf);
}

function isAskedFor(owners: Owners, agent: Agent, { search = '', host, mode, attribute = [] }: AgentsQuery): boolean {
  const { hostname, attributes } = agent.info;
  // The host of an agent that is gone can be drained too.
  const isInMode = (wanted: AgentView['mode']): boolean =>
    wanted === modeOf(owners, agent) || (wanted === 'draining' && agent.host?.mode === 'draining');
  return (
    (mode?.some(isInMode) ?? true) &&
    (host === undefined || host === hostname) &&
    hostname.toLowerCase().includes(search.toLowerCase()) &&
    attribute.every((wanted) => hasEntry(attributes, wanted))
  );
}

/** Each number gets its length before it, so that plain order puts node9 before node10. A cursor is such a key. */
function naturalKey(hostname: string): string {
  const withLength = (_zeros: string, digits: string): string => String(digits.length).padStart(2, '0') + digits;
  return hostname.toLowerCase().replace(/0*(\d+)/g, withLength);
}
