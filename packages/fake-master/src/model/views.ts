// What the operator API shows.
import { v1 } from '@paceline/mesos/codec';
import { toResources } from '../resources/format.js';
import { Pool } from '../resources/pool.js';
import { int64, MESOS_VERSION, sent, timeInfo, type Resource, type TaskStatus } from '../wire/messages.js';
import { faultDomain, type Agent } from './agent.js';
import { offerMessage } from './allocator.js';
import type { Cluster, MasterAddress } from './cluster.js';
import type { Framework } from './framework.js';
import type { FrameworkLoad } from './framework-load.js';
import { decodeInfo, type Task } from './task.js';

const LOOPBACK = { text: '127.0.0.1', networkOrder: 0x0100007f };
const MASTER_CAPABILITIES = allBut0(v1.MasterInfo.Capability.Type);
const AGENT_CAPABILITIES = allBut0(v1.AgentInfo.Capability.Type);
const CAPABILITIES_WITHOUT_FEEDBACK = AGENT_CAPABILITIES.filter(
  ({ type }) => type !== v1.AgentInfo.Capability.Type.AGENT_OPERATION_FEEDBACK,
);

function allBut0<Type extends number>(types: Record<string, Type | string>): { type: Type }[] {
  return (Object.values(types) as Type[]).filter(Boolean).map((type) => ({ type }));
}

export function masterInfo(cluster: Cluster): v1.MasterInfo.$Properties {
  const { hostname, port } = cluster.masters[cluster.leaderIndex] as MasterAddress;
  return {
    id: cluster.masterId,
    ip: LOOPBACK.networkOrder,
    port,
    pid: `master@${LOOPBACK.text}:${port}`,
    hostname,
    version: MESOS_VERSION,
    address: { hostname, ip: LOOPBACK.text, port },
    domain: cluster.region === undefined ? undefined : faultDomain(cluster.region, cluster.region),
    capabilities: MASTER_CAPABILITIES,
  };
}

function byRole(shares: Iterable<{ readonly role: string; readonly resources: Pool }>): Resource[] {
  const pools = new Map<string, Pool>();
  for (const { role, resources } of shares) pools.set(role, (pools.get(role) ?? new Pool()).add(resources));
  return [...pools].flatMap(([role, pool]) => toResources(pool, 'both', role));
}

function charged(tasks: Iterable<Task>): { role: string; resources: Pool }[] {
  return [...tasks].filter((task) => task.isCharged).map(({ origin, resources }) => ({ role: origin.role, resources }));
}

function visible({ hiddenRoles }: Cluster, resources: Resource[]): Resource[] {
  return resources.filter(
    ({ reservations, allocation_info }) =>
      ![...(reservations ?? []), allocation_info].some((owner) => hiddenRoles.has(owner?.role ?? '')),
  );
}

function agentInfo(cluster: Cluster, { id, hostname, port, config, domain }: Agent): v1.AgentInfo.$Properties {
  const configured = config.resources.copy((kind) => !kind.isRevocable);
  return {
    hostname,
    port,
    resources: visible(cluster, toResources(configured, 'refined')),
    attributes: config.attributes,
    id: { value: id },
    domain,
  };
}

function agentView(cluster: Cluster, agent: Agent): v1.master.Response.GetAgents.Agent.$Properties {
  const { drain, reregisteredMs } = agent;
  const { tasks, executors, offers } = cluster.loadOn(agent);
  const max_grace_period = drain?.maxGraceMs === undefined ? undefined : { nanoseconds: int64(drain.maxGraceMs * 1e6) };
  return {
    agent_info: agentInfo(cluster, agent),
    active: agent.isOfferable,
    version: MESOS_VERSION,
    pid: `slave(1)@${agent.ip}:${agent.port}`,
    registered_time: timeInfo(agent.registeredMs),
    reregistered_time: reregisteredMs === undefined ? undefined : timeInfo(reregisteredMs),
    total_resources: visible(cluster, toResources(agent.total, 'both')),
    allocated_resources: visible(cluster, byRole([...charged(tasks), ...executors, ...cluster.loadOn(agent).withheld])),
    offered_resources: visible(cluster, byRole(offers)),
    capabilities: agent.config.hasOperationFeedback ? AGENT_CAPABILITIES : CAPABILITIES_WITHOUT_FEEDBACK,
    deactivated: agent.isDeactivated,
    drain_info: drain && {
      state: drain.isDone ? v1.DrainState.DRAINED : v1.DrainState.DRAINING,
      config: { max_grace_period, mark_gone: drain.marksGone },
    },
    estimated_drain_start_time: drain && timeInfo(drain.startedMs),
  };
}

export function agentsView(cluster: Cluster): v1.master.Response.GetAgents.$Properties {
  const agents = [...cluster.agents.values()];
  return {
    agents: agents.filter((agent) => agent.isRegistered).map((agent) => agentView(cluster, agent)),
    recovered_agents: agents
      .filter(({ standing }) => standing === 'recovered')
      .map((agent) => agentInfo(cluster, agent)),
  };
}

export function taskView(cluster: Cluster, task: Task): v1.Task.$Properties {
  const info = decodeInfo(task);
  const { name, task_id, agent_id, labels, discovery, container, health_check, kill_policy, limits } = info;
  const { forwarded } = task;
  const statuses: TaskStatus[] = [];
  for (let update = forwarded; update; update = update.previous)
    statuses.unshift(cluster.updateEncoder.status(task, update));
  return {
    ...{ name, task_id, agent_id, labels, discovery, container, health_check, kill_policy, limits, statuses },
    framework_id: { value: task.framework.id },
    executor_id: task.executor && { value: task.executor.id },
    user: sent(info.command ?? info.executor?.command ?? {}, 'user'),
    state: task.knownState,
    resources: toResources(task.resources, 'both', task.origin.role),
    status_update_state: forwarded?.state,
    status_update_uuid: forwarded && cluster.updateIds.bytes(forwarded.serial),
  };
}

export function knownFrameworks(cluster: Cluster): Framework[] {
  return [...cluster.frameworks.values()].filter(({ standing }) => standing !== 'forgotten');
}

export function tasksView(cluster: Cluster, showsRemoved: boolean): v1.master.Response.GetTasks.$Properties {
  const frameworks = [...knownFrameworks(cluster), ...(showsRemoved ? cluster.removedFrameworks : [])];
  const list = (tasksOf: (load: FrameworkLoad) => Iterable<Task>): v1.Task.$Properties[] =>
    frameworks.flatMap((framework) =>
      Array.from(tasksOf(cluster.loadOf(framework)), (task) => taskView(cluster, task)),
    );
  return {
    tasks: list(({ tasks }) => tasks.values()),
    unreachable_tasks: list(({ unreachableTasks }) => unreachableTasks.values()),
    completed_tasks: list(({ completedTasks }) => completedTasks),
  };
}

function frameworkView(cluster: Cluster, framework: Framework): v1.master.Response.GetFrameworks.Framework.$Properties {
  const { tasks, offers } = cluster.loadOf(framework);
  const isConnected = framework.stream !== undefined;
  return {
    framework_info: framework.info,
    active: isConnected,
    connected: isConnected,
    recovered: framework.standing === 'recovered',
    registered_time: timeInfo(framework.registeredMs),
    offers: Array.from(offers, (offer) => offerMessage(cluster, offer)),
    allocated_resources: byRole(charged(tasks.values())),
    offered_resources: byRole(offers),
  };
}

export function frameworksView(cluster: Cluster): v1.master.Response.GetFrameworks.$Properties {
  return {
    frameworks: knownFrameworks(cluster).map((framework) => frameworkView(cluster, framework)),
    completed_frameworks: cluster.removedFrameworks.map((framework) => frameworkView(cluster, framework)),
  };
}
