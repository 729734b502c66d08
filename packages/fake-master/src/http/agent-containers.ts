// An agent's answer to GET_CONTAINERS.
import { allProcesses, processTree, type ProcessEntry } from '../execute/process-tree.js';
import type { Sandboxes } from '../execute/sandboxes.js';
import type { Agent } from '../model/agent.js';
import type { Cluster } from '../model/cluster.js';
import { isTerminal } from '../wire/messages.js';

/** What an agent adds to a container for its command executor. */
const COMMAND_EXECUTOR = { cpus: 0.1, mem: 32 };

/** One for each executor. A simulated task uses nothing. */
export function containersOn(cluster: Cluster, agents: readonly Agent[], sandboxes: Sandboxes | undefined): object[] {
  const processes = sandboxes ? allProcesses() : [];
  const timestamp = cluster.clock.wallMs() / 1000;
  const live = agents
    .flatMap((agent) => [...cluster.loadOn(agent).tasks])
    .filter((task) => task.hasArrived && !isTerminal(task.state));
  return live.flatMap((task) => {
    const { agent, framework, executor } = task;
    const tasks = executor ? [...executor.tasks] : [task];
    if (task !== tasks.find(({ state }) => !isTerminal(state))) return [];
    const allocated = (name: 'cpus' | 'mem'): number =>
      tasks.reduce(
        (sum, { resources }) => sum + resources.thousandthsOf(name),
        executor?.resources.thousandthsOf(name) ?? COMMAND_EXECUTOR[name] * 1000,
      ) / 1000;
    const executorId = executor?.id ?? task.id;
    const pid = sandboxes?.latest(agent.id, framework.id, executorId)?.pid;
    const tree = pid === undefined ? [] : processTree(pid, [], processes);
    const used = (key: Exclude<keyof ProcessEntry, 'identity'>): number =>
      tree.reduce((sum, entry) => sum + entry[key], 0);
    return {
      framework_id: { value: framework.id },
      executor_id: { value: executorId },
      container_id: { value: `${agent.id}-${framework.id}-${executorId}` },
      resource_statistics: {
        timestamp,
        cpus_user_time_secs: used('userSeconds'),
        cpus_system_time_secs: used('systemSeconds'),
        cpus_soft_limit: allocated('cpus'),
        mem_rss_bytes: used('residentBytes'),
        mem_soft_limit_bytes: allocated('mem') * 2 ** 20,
        mem_limit_bytes: allocated('mem') * 2 ** 20,
      },
    };
  });
}
