// An agent's answer to GET_CONTAINERS.
import { allProcesses, processTree, type ProcessEntry } from '../execute/process-tree.js';
import type { Sandboxes } from '../execute/sandboxes.js';
import type { Agent } from '../model/agent.js';
import type { Cluster } from '../model/cluster.js';
import type { Task } from '../model/task.js';
import { isTerminal } from '../wire/messages.js';

/** What an agent adds to a container for its command executor. */
const COMMAND_EXECUTOR = { cpus: 0.1, mem: 32 };

/** One for each executor, which counts its members too. A simulated task uses nothing. */
export function containersOn(
  cluster: Cluster,
  agents: readonly Agent[],
  sandboxes: Sandboxes | undefined,
  showsNested: boolean,
): object[] {
  const processes = sandboxes ? allProcesses() : [];
  const timestamp = cluster.clock.wallMs() / 1000;
  const processesOf = ({ id, agent, framework, executor }: Task): ProcessEntry[] => {
    const sandbox = sandboxes?.latest(agent.id, framework.id, executor?.id ?? id);
    const pid = (sandbox?.members?.get(id) ?? sandbox)?.pid;
    return pid === undefined ? [] : processTree(pid, [], processes);
  };
  const statisticsOf = (tasks: readonly Task[], own: typeof COMMAND_EXECUTOR): object => {
    const allocated = (name: 'cpus' | 'mem'): number =>
      tasks.reduce((sum, { resources }) => sum + resources.thousandthsOf(name), own[name] * 1000) / 1000;
    const tree = [...new Set(tasks.flatMap(processesOf))];
    const used = (key: Exclude<keyof ProcessEntry, 'identity'>): number =>
      tree.reduce((sum, entry) => sum + entry[key], 0);
    return {
      timestamp,
      cpus_user_time_secs: used('userSeconds'),
      cpus_system_time_secs: used('systemSeconds'),
      cpus_soft_limit: allocated('cpus'),
      mem_rss_bytes: used('residentBytes'),
      mem_soft_limit_bytes: allocated('mem') * 2 ** 20,
      mem_limit_bytes: allocated('mem') * 2 ** 20,
    };
  };
  const isLive = (task: Task): boolean => task.hasArrived && !isTerminal(task.state);
  const live = agents.flatMap((agent) => [...cluster.loadOn(agent).tasks]).filter(isLive);
  return live.flatMap((task) => {
    const { agent, framework, executor } = task;
    const tasks = executor ? [...executor.tasks].filter(isLive) : [task];
    if (task !== tasks[0]) return [];
    const executorId = executor?.id ?? task.id;
    const { parent } = cluster.updateEncoder.containerId(task);
    const own = executor
      ? { cpus: executor.resources.thousandthsOf('cpus') / 1000, mem: executor.resources.thousandthsOf('mem') / 1000 }
      : COMMAND_EXECUTOR;
    const container = {
      framework_id: { value: framework.id },
      executor_id: { value: executorId },
      container_id: parent ?? { value: `${agent.id}-${framework.id}-${executorId}` },
      resource_statistics: statisticsOf(tasks, own),
    };
    const nested = (parent && showsNested ? tasks : []).map((member) => ({
      container_id: cluster.updateEncoder.containerId(member),
      resource_statistics: statisticsOf([member], { cpus: 0, mem: 0 }),
    }));
    return [container, ...nested];
  });
}
