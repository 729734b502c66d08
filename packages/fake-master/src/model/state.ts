// The /state of a master and of an agent. It has the fields through which Mesos shows a task or an executor, so that
// what would leak there leaks here.
import { v1 } from '@paceline/mesos/codec';
import { toResources } from '../resources/format.js';
import type { Pool } from '../resources/pool.js';
import { NO_RANGES, pairsOf, union } from '../resources/ranges.js';
import { Capability, isTerminal, MESOS_VERSION, sent, State, ValueType, type CommandInfo } from '../wire/messages.js';
import { asJson } from '../wire/strict.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import type { Framework } from './framework.js';
import { decodeInfo, type Executor, type Task } from './task.js';
import { knownFrameworks, masterInfo, taskView } from './views.js';

export function masterState(cluster: Cluster): object {
  const { id, pid, hostname } = masterInfo(cluster);
  const agents = [...cluster.agents.values()].filter((agent) => agent.isRegistered);
  const describe = (framework: Framework): object => {
    const { tasks, unreachableTasks, completedTasks } = cluster.loadOf(framework);
    const list = (some: Iterable<Task>): object[] => Array.from(some, (task) => taskState(cluster, task));
    return {
      ...frameworkFields(framework),
      active: framework.stream !== undefined,
      tasks: list(tasks.values()),
      unreachable_tasks: list(unreachableTasks.values()),
      completed_tasks: list(completedTasks),
      // The master knows nothing of a command executor.
      executors: agents.flatMap((agent) =>
        cluster
          .loadOn(agent)
          .executors.filter((executor) => executor.framework === framework)
          .map((executor) => executorState(executor, agent)),
      ),
    };
  };
  return {
    ...{ version: MESOS_VERSION, id, pid, hostname, leader: pid },
    slaves: agents.map((agent) => ({ ...agentFields(cluster, agent), active: agent.isOfferable })),
    frameworks: knownFrameworks(cluster).map(describe),
    completed_frameworks: cluster.removedFrameworks.map(describe),
  };
}

/** Simulated agents share an address, so the answer names the first and lists the executors of all. */
export function agentState(cluster: Cluster, agents: readonly Agent[]): object {
  const [first] = agents;
  const here = new Set(agents);
  const held = agents.flatMap((agent) => [...cluster.loadOn(agent).tasks]).filter((task) => task.hasArrived);
  const describe = (framework: Framework): object[] => {
    const completed = cluster.loadOf(framework).completedTasks.filter((task) => here.has(task.agent));
    const groups = byExecutor([...held.filter((task) => task.framework === framework), ...completed]);
    if (groups.length === 0) return [];
    const list = (hasEnded: boolean): object[] =>
      groups
        .filter((tasks) => tasks.every(({ state }) => isTerminal(state)) === hasEnded)
        .map((tasks) => executorOnAgent(cluster, tasks));
    return [{ ...frameworkFields(framework), executors: list(false), completed_executors: list(true) }];
  };
  return {
    version: MESOS_VERSION,
    ...(first && agentFields(cluster, first)),
    frameworks: [...cluster.frameworks.values()].flatMap(describe),
    completed_frameworks: cluster.removedFrameworks.flatMap(describe),
  };
}

type Group = [Task, ...Task[]];

/** A task with a command has an executor to itself. */
function byExecutor(tasks: readonly Task[]): Group[] {
  const groups = new Map<Executor | Task, Group>();
  for (const task of tasks) {
    const group = groups.get(task.executor ?? task);
    if (group) group.push(task);
    else groups.set(task.executor ?? task, [task]);
  }
  return [...groups.values()];
}

function executorOnAgent(cluster: Cluster, tasks: Group): object {
  const [{ executor, id }] = tasks;
  const isQueued = ({ state }: Task): boolean => state === State.TASK_STAGING;
  const delivered = (hasEnded: boolean): object[] =>
    tasks
      .filter((task) => !isQueued(task) && isTerminal(task.state) === hasEnded)
      .map((task) => ({ ...taskState(cluster, task), state: State[task.state] }));
  return {
    id: executor?.id ?? id,
    labels: labelsOf(executor?.info.labels),
    tasks: delivered(false),
    queued_tasks: tasks.filter(isQueued).map(queuedTaskState),
    completed_tasks: delivered(true),
  };
}

/** The only place where a task's own command is shown. */
function queuedTaskState(task: Task): object {
  const { name, command, discovery } = decodeInfo(task);
  return {
    ...{ id: task.id, name, slave_id: task.agent.id, resources: amountsOf(task.resources), role: task.origin.role },
    command: command ? commandState(command) : undefined,
    executor_id: task.executor?.id,
    discovery: discovery ? asJson(v1.DiscoveryInfo, discovery) : undefined,
  };
}

function taskState(cluster: Cluster, task: Task): object {
  const view = taskView(cluster, task);
  const { name, state, user, discovery, container, health_check } = asJson(v1.Task, view);
  return {
    ...{ id: task.id, name, framework_id: task.framework.id, executor_id: task.executor?.id ?? '' },
    ...{ slave_id: task.agent.id, state, resources: amountsOf(task.resources), role: task.origin.role },
    statuses: view.statuses?.map((status) => ({
      state: State[status.state],
      timestamp: status.timestamp,
      healthy: sent(status, 'healthy'),
    })),
    labels: labelsOf(view.labels),
    ...{ user, discovery, container, health_check },
  };
}

function executorState({ id, info, framework, resources }: Executor, agent: Agent): object {
  const { name = '', type } = asJson(v1.ExecutorInfo, info);
  return {
    ...{ executor_id: id, name, framework_id: framework.id, slave_id: agent.id, type },
    command: commandState(info.command ?? {}),
    resources: amountsOf(resources),
    labels: labelsOf(info.labels),
  };
}

function commandState(command: CommandInfo): object {
  const { shell, value, environment } = asJson(v1.CommandInfo, command);
  const uris = (command.uris ?? []).map((uri) => ({ value: uri.value, executable: uri.executable }));
  return { shell, value, argv: command.arguments ?? [], environment, uris };
}

function labelsOf(labels: v1.Labels.$Properties | null | undefined): unknown {
  return labels ? asJson(v1.Labels, labels).labels : undefined;
}

function frameworkFields(framework: Framework): object {
  const { id, info, roles } = framework;
  const { name, user, checkpoint, failover_timeout } = info;
  const role = framework.can(Capability.MULTI_ROLE) ? { roles } : { role: roles[0] };
  return { id, name, user, checkpoint, failover_timeout, principal: sent(info, 'principal'), ...role };
}

function agentFields({ hiddenRoles }: Cluster, { id, hostname, ip, port, total }: Agent): object {
  const roles = [...new Set(total.amounts.flatMap(({ kind }) => kind.role ?? []))].filter(
    (role) => !hiddenRoles.has(role),
  );
  const reservedFor = (role: string | undefined): Pool => total.copy((kind) => kind.role === role);
  const byRole = (show: (pool: Pool) => object): object =>
    Object.fromEntries(roles.map((role) => [role, show(reservedFor(role))]));
  const inFull = (pool: Pool): object[] => toResources(pool, 'both').map((resource) => asJson(v1.Resource, resource));
  return {
    ...{ id, hostname, port, pid: `slave(1)@${ip}:${port}`, resources: amountsOf(total) },
    unreserved_resources: amountsOf(reservedFor(undefined)),
    reserved_resources: byRole(amountsOf),
    unreserved_resources_full: inFull(reservedFor(undefined)),
    reserved_resources_full: byRole(inFull),
  };
}

/** Sums by name, such as `{ cpus: 1, ports: '[31000-31001]' }`. */
function amountsOf(pool: Pool): object {
  const amounts: Record<string, number | string> = { disk: 0, mem: 0, gpus: 0, cpus: 0 };
  for (const { kind } of pool.amounts) {
    const alike = pool.amounts.filter((other) => other.kind.name === kind.name);
    const ranges = pairsOf(alike.reduce((all, amount) => union(all, amount.ranges), NO_RANGES));
    if (kind.type === ValueType.SCALAR) amounts[kind.name] = pool.thousandthsOf(kind.name) / 1000;
    else if (kind.type === ValueType.SET) amounts[kind.name] = `{${alike.flatMap(({ items }) => items).join(', ')}}`;
    else amounts[kind.name] = `[${ranges.map((pair) => pair.join('-')).join(', ')}]`;
  }
  return amounts;
}
