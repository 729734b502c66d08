import { isTerminal, Reason, Source, State } from '../wire/messages.js';
import type { Agent } from './agent.js';
import { disconnect } from './agent-link.js';
import type { Cluster } from './cluster.js';
import { endExecutor } from './executor-exit.js';
import { report } from './updates.js';

/** The host goes down, and every process with it. Its agent reports the ends of the tasks when it is back. */
export function powerOff(cluster: Cluster, agent: Agent): void {
  disconnect(cluster, agent);
  const load = cluster.loadOn(agent);
  const lost = [...load.tasks].filter(({ hasArrived, state }) => hasArrived && !isTerminal(state));
  for (const task of lost) task.execution?.destroy();
  for (const task of lost) {
    report(cluster, task, task.framework.orLost(State.TASK_GONE), {
      source: Source.SOURCE_AGENT,
      reason: Reason.REASON_EXECUTOR_TERMINATED,
      message: 'Executor terminated',
    });
  }
  for (const executor of load.executors) endExecutor(cluster, agent, executor);
}
