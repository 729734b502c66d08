// The end of a custom or default executor.
import { constants } from 'node:os';
import type { Exit } from '../tasks/runtime.js';
import { EXECUTOR_TERMINATED } from '../tasks/task-executor.js';
import { EventType, State } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import { free } from './offers.js';
import type { Executor, Task } from './task.js';
import { report } from './updates.js';

export const KILLED: Exit = { signal: 'SIGKILL' };

function waitStatusOf(exit: Exit | 'never-ran'): number {
  if (exit === 'never-ran') return -1;
  return 'code' in exit ? exit.code << 8 : constants.signals[exit.signal];
}

export function endExecutor(
  cluster: Cluster,
  agent: Agent,
  executor: Executor,
  exit: Exit | 'never-ran' = KILLED,
  cause = EXECUTOR_TERMINATED,
): void {
  const load = cluster.loadOn(agent);
  if (!load.executors.includes(executor)) return;
  load.executors = load.executors.filter((other) => other !== executor);
  executor.destroy?.();
  executor.builtIn?.container.end();
  free(cluster, agent, executor.resources);
  if (agent.isLinked) {
    const failure = { agent_id: { value: agent.id }, executor_id: { value: executor.id }, status: waitStatusOf(exit) };
    cluster.send(executor.framework, { type: EventType.FAILURE, failure });
  }
  for (const task of executor.tasks) {
    task.execution?.destroy();
    report(cluster, task, State.TASK_FAILED, cause);
  }
}

/** Any executor exits once the end of its last task is acknowledged. */
export function leaveExecutor(cluster: Cluster, task: Task, executor: Executor): void {
  executor.tasks.delete(task);
  if (executor.tasks.size === 0) endExecutor(cluster, task.agent, executor, { code: 0 });
}
