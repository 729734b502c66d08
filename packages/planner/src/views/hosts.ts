// Hosts, and how far their drains have come.
import type { HostView, Page } from '@paceline/api';
import { timeText } from '@paceline/text';
import type { Agent } from '../cluster/agent.js';
import { deadlineAtMsOf, drainUnder, type DrainTerms } from '../cluster/drains.js';
import type { Owners } from '../events/owners.js';
import { required } from '../records/assert.js';
import { Refusal } from '../records/refusal.js';
import type { DrainRecord, HostRecord } from '../records/stored.js';
import { findHoldups } from './holdups.js';
import { pageOf } from './paging.js';
import type { SearchRequest, UnfinishedDrain } from './types.js';
import { listed } from './wording.js';

const MAX_NAMED_TASKS = 100;

/** Each once, in the order in which they were named. */
export function hostsNamed({ cluster: { hosts } }: Owners, hostnames: readonly string[]): HostRecord[] {
  const names = [...new Set(hostnames)];
  const unknown = names.filter((name) => !hosts.get(name)).map((name) => `"${name}"`);
  if (unknown.length === 0) return names.map((name) => required(hosts.get(name), 'a host'));
  throw new Refusal(
    'host-not-found',
    `${unknown.length === 1 ? 'No host is' : 'No hosts are'} named ${listed(unknown)}.`,
  );
}

export function drainView(drain: DrainRecord | undefined): HostView['drain'] {
  if (!drain) return undefined;
  const { sinceMs, deadline, reason, actor } = drain;
  return { since: timeText(sinceMs), deadline: deadline && timeText(deadline.atMs), reason, actor };
}

export function maintenanceView({ info: { maintenance } }: Agent): HostView['maintenance'] {
  if (!maintenance) return undefined;
  const { startMs, endMs } = maintenance;
  return { start: timeText(startMs), end: endMs === undefined ? undefined : timeText(endMs) };
}

export function hostView(owners: Owners, hostname: string): HostView {
  return required(hostViews(owners, [hostname])[0], 'a host');
}

export function hostViews(owners: Owners, hostnames: readonly string[]): HostView[] {
  return viewsOf(owners, hostsNamed(owners, hostnames));
}

/** The hosts as they would be just after they were all drained. */
export function planDrain(owners: Owners, hostnames: readonly string[], terms: DrainTerms): HostView[] {
  const drafts = hostsNamed(owners, hostnames).map((host): HostRecord => ({
    ...host,
    mode: 'draining',
    drain: drainUnder(host, terms, owners.context.nowMs),
  }));
  return viewsOf(owners, drafts);
}

export function listDrains(owners: Owners, request: SearchRequest): Page<HostView> {
  const search = request.search?.toLowerCase() ?? '';
  const names = drainingHostnames(owners).filter((name) => name.toLowerCase().includes(search));
  const page = pageOf(names.sort(), request, (name) => name);
  return { ...page, items: hostViews(owners, page.items) };
}

export function unfinishedDrains(owners: Owners): UnfinishedDrain[] {
  const { context, cluster, tasks, doubts } = owners;
  const { nowMs } = context;
  const inDoubt = new Set(doubts.awaited(({ agent }) => agent.isDraining).map(({ agent }) => agent));
  return hostsNamed(owners, drainingHostnames(owners)).flatMap((host) => {
    const agents = cluster.hosts.agentsOn(host.hostname);
    if (!agents.some((agent) => tasks.on(agent).liveCount > 0 || inDoubt.has(agent))) return [];
    const sinceMs = Math.min(host.drain?.sinceMs ?? nowMs, ...agents.map((agent) => agent.drainingSinceMs ?? nowMs));
    const overdueMs = host.drain?.deadline && nowMs - deadlineAtMsOf(host);
    return { hostname: host.hostname, ageMs: nowMs - sinceMs, overdueMs };
  });
}

/** By an operator's request, or for a maintenance window. */
function drainingHostnames({ cluster: { hosts, agents } }: Owners): string[] {
  const names = new Set(hosts.draining.keys());
  for (const { isDraining, info } of agents.values())
    if (isDraining && hosts.get(info.hostname)) names.add(info.hostname);
  return [...names];
}

function viewsOf(owners: Owners, hosts: readonly HostRecord[]): HostView[] {
  const { cluster, tasks, doubts } = owners;
  const inWindow = ({ hostname }: HostRecord): Agent | undefined =>
    cluster.hosts.agentsOn(hostname).find((agent) => agent.isInWindow);
  const holdups = findHoldups(
    owners,
    hosts.filter((host) => host.mode === 'draining' || inWindow(host)),
  );
  const awaited = new Map(hosts.map(({ hostname }): [string, string[]] => [hostname, []]));
  for (const task of doubts.awaited(({ agent }) => awaited.has(agent.info.hostname)))
    awaited.get(task.agent.info.hostname)?.push(task.taskId);

  return hosts.map((host) => {
    const { hostname, mode, drain } = host;
    const unreachable = awaited.get(hostname) ?? [];
    let serviceTasks = 0;
    let allTasks = unreachable.length;
    for (const agent of cluster.hosts.agentsOn(hostname)) {
      serviceTasks += [...tasks.on(agent).ofServices].filter((task) => !task.status.givenUp).length;
      allTasks += tasks.on(agent).liveCount;
    }
    const windowed = inWindow(host);
    return {
      hostname,
      mode,
      drain: drainView(drain),
      maintenance: windowed && maintenanceView(windowed),
      serviceTasks,
      batchTasks: allTasks - serviceTasks,
      unreachableTasks: unreachable.slice(0, MAX_NAMED_TASKS),
      holdups: holdups.get(hostname) ?? [],
    };
  });
}
